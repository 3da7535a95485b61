apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# A worker on each node, which reads that node's container logs. The namespace must hold the Secret brc-tls, and
# allow hostPath volumes: see docs/kubernetes.md.
resources:
  - ../../base
  - workers.yaml

labels:
  - pairs:
      app.kubernetes.io/name: brc
    includeSelectors: true

patches:
  - path: job.yaml
  - path: service.yaml
  - target: {kind: StatefulSet|PodDisruptionBudget}
    patch: |
      $patch: delete
      kind: Any
      metadata: {name: any}
