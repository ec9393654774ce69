# A Scaler's main rule needs the stored object:
#   scalegate check examples/scaler/bad.yaml --old examples/scaler/stored.yaml
apiVersion: autoscaling.stackable.tech/v1alpha1
kind: Scaler
metadata:
  name: nifi-node-default
  annotations:
    autoscaling.stackable.tech/retry: "yes" # scaler/retry-value: only "true" asks for a retry
spec:
  replicas: 70000 # schema/range: the operator counts replicas in 16 bits
