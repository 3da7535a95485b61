apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# The namespace must hold the Secret brc-tls and the PersistentVolumeClaim brc-data: see docs/kubernetes.md.
resources:
  - service.yaml
  - workers.yaml
  - job.yaml
  - network-policy.yaml
  - disruption-budget.yaml

labels:
  - pairs:
      app.kubernetes.io/name: brc
    includeSelectors: true

configMapGenerator:
  - name: brc-hosts
    files:
      - hosts
