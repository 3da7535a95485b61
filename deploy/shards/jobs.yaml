apiVersion: batch/v1
kind: Job
metadata:
  name: brc-shards
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 4
  backoffLimitPerIndex: 2
  template:
    metadata:
      annotations: {shards: ""}
    spec:
      containers:
        - name: coordinator
          args:
            - run
            - /data/measurements.txt
            - --shard=$(INDEX)/$(SHARDS)
            - --save=/states/$(INDEX).state
          env:
            - name: INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
            - name: SHARDS
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['shards']"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: brc-parts
spec:
  # Until brc-shards is complete. Before that, the volume may hold the states of an earlier question.
  suspend: true
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  template:
    metadata:
      annotations: {parts: ""}
    spec:
      containers:
        - name: coordinator
          args:
            - merge
            - /states/*.state
            - --part=$(INDEX)/$(PARTS)
            - --save=/states/$(INDEX).part
          env:
            - name: INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
            - name: PARTS
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['parts']"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: brc-merge
spec:
  # Until brc-parts is complete.
  suspend: true
  backoffLimit: 2
  template:
    spec:
      containers:
        - name: coordinator
          args: [merge, /states/*.part]
