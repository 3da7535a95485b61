apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# Gives each worker CPUs of its own on one NUMA node, if the nodes have the settings in kubelet-config.yaml.
resources:
  - ../../base

patches:
  - path: guaranteed.yaml
