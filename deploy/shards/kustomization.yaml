apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# Needs no workers. The namespace must hold the PersistentVolumeClaims brc-data and brc-states: see docs/kubernetes.md.
resources:
  - jobs.yaml

patches:
  - path: pod.yaml
    target:
      kind: Job

# Tells each pod how many shards or parts there are.
replacements:
  - source: {kind: Job, name: brc-shards, fieldPath: spec.completions}
    targets:
      - select: {kind: Job, name: brc-shards}
        fieldPaths: [spec.template.metadata.annotations.shards]
  - source: {kind: Job, name: brc-parts, fieldPath: spec.completions}
    targets:
      - select: {kind: Job, name: brc-parts}
        fieldPaths: [spec.template.metadata.annotations.parts]
