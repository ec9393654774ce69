# What Agones does alone: it follows every wiggle of demand.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: plain-buffer
  namespace: games
spec:
  fleetName: arena
  policy:
    type: Buffer
    buffer: {bufferSize: 15%, minReplicas: 10, maxReplicas: 500}
