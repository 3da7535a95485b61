apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: brc-workers
spec:
  template:
    spec:
      containers:
        - name: worker
          # Requests equal to limits make the pod Guaranteed. The CPUs must be whole, and fit in one NUMA node.
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi}
