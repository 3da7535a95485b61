apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: brc-s3
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: brc
  policyTypes: [Egress]
  egress:
    # A policy cannot name a host. Narrow this to your endpoint's addresses and port.
    - ports:
        - port: 443
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
