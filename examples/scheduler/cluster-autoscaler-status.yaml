# A made-up `kubectl -n kube-system get configmap cluster-autoscaler-status -o yaml`, for `scalegate explain`.
# Zone a has run out of spot capacity.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-status
  namespace: kube-system
data:
  status: |
    time: 2026-03-02 09:14:07.412870113 +0000 UTC
    autoscalerStatus: Running
    nodeGroups:
    - name: encoders-spot-a
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 2, ready: 2, notStarted: 0}
          longUnregistered: 0
          unregistered: 3
        cloudProviderTarget: 5
        minSize: 0
        maxSize: 20
      scaleUp:
        status: Backoff
        backoffInfo: {errorCode: placeholder-cannot-be-fulfilled}
    - name: encoders-spot-b
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 4, ready: 4, notStarted: 0}
          longUnregistered: 0
          unregistered: 0
        cloudProviderTarget: 4
        minSize: 0
        maxSize: 20
      scaleUp:
        status: NoActivity
