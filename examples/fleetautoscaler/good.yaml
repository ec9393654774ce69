# A larger buffer on weekend evenings in Berlin, and a small one otherwise.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: arena
spec:
  fleetName: arena
  policy:
    type: Chain
    chain:
      - id: weekend
        type: Schedule
        schedule:
          activePeriod: {timezone: Europe/Berlin, startCron: "0 18 * * fri,sat", duration: 7h}
          policy:
            type: Buffer
            buffer: {bufferSize: 30%, minReplicas: 20, maxReplicas: 500}
      - id: default
        type: Buffer
        buffer: {bufferSize: 5, maxReplicas: 200}
