apiVersion: scalegate.io/v1alpha1
kind: FleetPolicy
metadata:
  name: arena
spec:
  policies:
    - type: Buffer
      buffer: {bufferSize: 20%, maxReplicas: 500} # policy/percentage-without-min: 20% of nothing is nothing
    - type: Schedule
      schedule:
        activePeriod:
          startCron: "0 18 * * 6-7" # schedule/cron: Sunday is 0, never 7
          duration: 1d # schedule/duration: Go has no days
        policy:
          type: Buffer
          buffer: {bufferSize: 40, maxReplicas: 500}
  idleReplicas: 0 # fleetpolicy/never-idle: the first policy answers at all hours
