# The same Scaler as `kubectl get` shows it on its way from 3 replicas to 5.
apiVersion: autoscaling.stackable.tech/v1alpha1
kind: Scaler
metadata:
  name: nifi-node-default
spec:
  replicas: 5
status:
  replicas: 5
  lastTransitionTime: "2026-03-02T09:14:07Z"
  state:
    scaling:
      previousReplicas: 3
