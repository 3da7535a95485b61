apiVersion: v1
kind: Service
metadata:
  name: brc-workers
spec:
  # Headless, so that the name resolves to every ready pod.
  clusterIP: None
  selector:
    app.kubernetes.io/component: worker
  ports:
    - name: grpc
      port: 7171
    - name: monitor
      port: 7172
