apiVersion: batch/v1
kind: Job
metadata:
  name: brc-run
spec:
  template:
    spec:
      containers:
        - name: coordinator
          args: [run, --each-host, --allow-growth, --group, "filehost,stream", /var/log/containers/*.log]
          volumeMounts:
            - {mountPath: /data, $patch: delete}
      volumes:
        - {name: data, $patch: delete}
