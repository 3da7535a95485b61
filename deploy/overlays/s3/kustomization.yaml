apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# Reads from S3, and needs no volume. The namespace must hold the Secret brc-s3: see docs/kubernetes.md.
resources:
  - ../../base
  - network-policy.yaml

configMapGenerator:
  - name: brc-input
    literals:
      # What workers may read, and what the Job asks for.
      - allowed=s3://brc-data
      - input=s3://brc-data/measurements.txt

patches:
  - path: no-volume.yaml
    target:
      kind: StatefulSet|Job
  - path: workers.yaml
  - path: job.yaml
