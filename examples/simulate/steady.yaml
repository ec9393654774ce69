# The same buffer, but a server is given up only after ten minutes without a need for it.
apiVersion: scalegate.io/v1alpha1
kind: FleetPolicy
metadata:
  name: steady
  namespace: games
spec:
  policies:
    - type: Buffer
      buffer: {bufferSize: 15%, minReplicas: 10, maxReplicas: 500}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600
