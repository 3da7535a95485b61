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
    # The roles of an instance, and of EKS Pod Identity.
    - to:
        - ipBlock: {cidr: 169.254.169.254/32}
        - ipBlock: {cidr: 169.254.170.23/32}
      ports:
        - port: 80
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
