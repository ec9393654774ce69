# Agones admits this object, and its controller crashes once the schedule applies.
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
          activePeriod:
            startCron: "0 18 * * fri,sat" # schedule/cron-without-duration: so it applies all week
          policy: # policy/block-missing: Agones never looks inside a Schedule
            type: Buffer
      - id: default
        type: Buffer
        buffer: {bufferSize: 5, maxReplicas: 200}
