apiVersion: batch/v1
kind: Job
metadata:
  name: brc-run
spec:
  backoffLimit: 2
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
      # Bad data, usage or input would fail again.
      - action: FailJob
        onExitCodes: {containerName: coordinator, operator: In, values: [1, 2, 3]}
  template:
    metadata:
      labels:
        app.kubernetes.io/component: coordinator
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: coordinator
          image: brc
          imagePullPolicy: IfNotPresent
          command: [brc-coord]
          args: [run, --stats, /data/measurements.txt]
          env:
            - {name: BRC_WORKERS, value: /etc/brc/workers/hosts}
            - {name: BRC_TLS_DIR, value: /etc/brc/tls}
            # Workers may have to be scheduled, and to pull their image.
            - {name: BRC_WAIT, value: "300"}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
            - {name: hosts, mountPath: /etc/brc/workers, readOnly: true}
            - {name: tls, mountPath: /etc/brc/tls, readOnly: true}
            - {name: spill, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: brc-data, readOnly: true}
        - name: hosts
          configMap: {name: brc-hosts}
        - name: tls
          secret:
            secretName: brc-tls
            items:
              - {key: ca.crt, path: ca.crt}
              - {key: coordinator.crt, path: tls.crt}
              - {key: coordinator.key, path: tls.key}
        # On the node's disk, for what does not fit in memory.
        - name: spill
          emptyDir: {}
