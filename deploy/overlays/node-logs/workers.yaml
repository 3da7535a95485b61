apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: brc-workers
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      # Every node has logs.
      tolerations:
        - operator: Exists
      securityContext:
        # Only root may read them. It has no capability, and can write nowhere but to its own /tmp.
        runAsUser: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: brc
          imagePullPolicy: IfNotPresent
          command: [brc-worker, --quiet]
          env:
            - {name: BRC_LISTEN, value: "0.0.0.0:7171"}
            - {name: BRC_MONITOR, value: "0.0.0.0:7172"}
            - {name: BRC_ROOT, value: /var/log}
            - {name: BRC_TLS_DIR, value: /etc/brc/tls}
            - name: BRC_HOST_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {name: grpc, containerPort: 7171}
            - {name: monitor, containerPort: 7172}
          readinessProbe:
            grpc: {port: 7172}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 7172}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # So small a request gives the node's own work the CPUs first.
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # The first has links into the second.
            - {name: containers, mountPath: /var/log/containers, readOnly: true}
            - {name: pods, mountPath: /var/log/pods, readOnly: true}
            - {name: tls, mountPath: /etc/brc/tls, readOnly: true}
            - {name: spill, mountPath: /tmp}
      volumes:
        - name: containers
          hostPath: {path: /var/log/containers, type: Directory}
        - name: pods
          hostPath: {path: /var/log/pods, type: Directory}
        - name: tls
          secret:
            secretName: brc-tls
            items:
              - {key: ca.crt, path: ca.crt}
              - {key: worker.crt, path: tls.crt}
              - {key: worker.key, path: tls.key}
        - name: spill
          emptyDir: {}
