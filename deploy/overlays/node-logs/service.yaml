apiVersion: v1
kind: Service
metadata:
  name: brc-workers
spec:
  # A node whose worker is not ready must be seen to be missing, or the answer would be too small.
  publishNotReadyAddresses: true
