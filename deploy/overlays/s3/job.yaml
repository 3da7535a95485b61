apiVersion: batch/v1
kind: Job
metadata:
  name: brc-run
spec:
  template:
    spec:
      containers:
        - name: coordinator
          args: [run, --stats, $(INPUT)]
          env:
            - name: INPUT
              valueFrom:
                configMapKeyRef: {name: brc-input, key: input}
