# The same seed gives the same bytes, so each pod makes its own copy of the input.
- op: test
  path: /spec/template/spec/volumes/0/name
  value: data
- op: replace
  path: /spec/template/spec/volumes/0
  value:
    name: data
    emptyDir: {sizeLimit: 256Mi}
- op: add
  path: /spec/template/spec/initContainers
  value:
    - name: generate
      image: brc
      imagePullPolicy: IfNotPresent
      command: [brc-coord, generate, --rows, 5M, -o, /data/measurements.txt]
      resources: &small
        requests: {cpu: 100m, memory: 256Mi}
        limits: {cpu: "1", memory: 256Mi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        - {name: data, mountPath: /data}
- op: replace
  path: /spec/template/spec/containers/0/resources
  value: *small
