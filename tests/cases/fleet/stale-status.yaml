# The Fleet has the Counter "rooms". The test then mistypes that key.
apiVersion: scalegate.io/v1alpha1
kind: FleetPolicy
metadata: {name: typo, namespace: games}
spec:
  policies: [{type: Counter, counter: {key: rooms, bufferSize: 5, minCapacity: 10, maxCapacity: 100}}]
