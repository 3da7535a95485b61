- {op: test, path: /spec/template/spec/volumes/0/name, value: data}
- {op: remove, path: /spec/template/spec/volumes/0}
- {op: test, path: /spec/template/spec/containers/0/volumeMounts/0/name, value: data}
- {op: remove, path: /spec/template/spec/containers/0/volumeMounts/0}
- op: add
  path: /spec/template/spec/containers/0/envFrom
  value:
    - secretRef: {name: brc-s3}
