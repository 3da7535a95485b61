apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: brc-workers
spec:
  template:
    spec:
      containers:
        - name: worker
          env:
            - {name: BRC_ROOT, $patch: delete}
            - name: BRC_ALLOW_S3
              valueFrom:
                configMapKeyRef: {name: brc-input, key: allowed}
