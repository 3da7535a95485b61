# What all Jobs have.
apiVersion: batch/v1
kind: Job
metadata:
  name: any
spec:
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
      # Bad data, usage or input would fail again.
      - action: FailJob
        onExitCodes: {containerName: coordinator, operator: In, values: [1, 2, 3]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: coordinator
          image: brc
          imagePullPolicy: IfNotPresent
          command: [brc-coord]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "4", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # A part needs it only if a shard began within quotes.
            - {name: data, mountPath: /data, readOnly: true}
            - {name: states, mountPath: /states}
            - {name: spill, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: brc-data, readOnly: true}
        - name: states
          persistentVolumeClaim: {claimName: brc-states}
        - name: spill
          emptyDir: {}
