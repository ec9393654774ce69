# Keep 20% spare but never fewer than 6 servers, and shrink slowly.
apiVersion: scalegate.io/v1alpha1
kind: FleetPolicy
metadata:
  name: arena
spec:
  policies:
    - type: Buffer
      buffer: {bufferSize: 20%, minReplicas: 1, maxReplicas: 500}
    - type: Buffer
      buffer: {bufferSize: 6, maxReplicas: 500}
  maxReplicas: 400
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 300
      policies:
        - {type: Percent, value: 10, periodSeconds: 60}
