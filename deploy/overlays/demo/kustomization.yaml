apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# Small enough for one CPU, and needs no volume.
resources:
  - ../../base

replicas:
  - {name: brc-workers, count: 2}

patches:
  - path: generate-data.yaml
    target:
      kind: StatefulSet|Job
