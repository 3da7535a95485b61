apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: brc-workers
spec:
  serviceName: brc-workers
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7172"
    spec:
      automountServiceAccountToken: false
      # Their variables would start with BRC_, like the settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: worker
      containers:
        - name: worker
          image: brc
          imagePullPolicy: IfNotPresent
          command: [brc-worker]
          env:
            - {name: BRC_LISTEN, value: "0.0.0.0:7171"}
            - {name: BRC_MONITOR, value: "0.0.0.0:7172"}
            - {name: BRC_ROOT, value: /data}
            - {name: BRC_TLS_DIR, value: /etc/brc/tls}
          ports:
            - {name: grpc, containerPort: 7171}
            - {name: monitor, containerPort: 7172}
          # The kubelet's gRPC probes cannot use TLS, so they go to the monitoring port.
          readinessProbe:
            grpc: {port: 7172}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 7172}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # The limits set the worker's threads and its memory for groups.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "4", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
            - {name: tls, mountPath: /etc/brc/tls, readOnly: true}
            - {name: spill, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: brc-data, readOnly: true}
        - name: tls
          secret:
            secretName: brc-tls
            # Not the coordinator's key, which would let one worker read from the others.
            items:
              - {key: ca.crt, path: ca.crt}
              - {key: worker.crt, path: tls.crt}
              - {key: worker.key, path: tls.key}
        # On the node's disk, for what does not fit in memory.
        - name: spill
          emptyDir: {}
