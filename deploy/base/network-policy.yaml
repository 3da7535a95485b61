apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: brc-workers
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: worker
  # With no egress rule, a worker can open no connection.
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/component: coordinator
      ports:
        - port: 7171
    # Health and counts only, for whichever namespace Prometheus is in.
    - ports:
        - port: 7172
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: brc-coordinator
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: coordinator
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/component: worker
      ports:
        - port: 7171
    # Clusters differ in where their name server is.
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
