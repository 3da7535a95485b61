# Not for kubectl: merge these into the kubelet's configuration on each node.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# Guaranteed pods with whole CPUs get them to themselves.
cpuManagerPolicy: static
# The static policy needs a CPU kept for everything else.
reservedSystemCPUs: "0"
# A pod is admitted only if its CPUs fit in one NUMA node.
topologyManagerPolicy: single-numa-node
