# While scalegate is away, this fallback takes a Fleet that a window holds at 10 down to 2.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata: {name: fallback, namespace: games}
spec:
  fleetName: fallback
  policy:
    type: Chain
    chain:
      - {id: sg, type: Webhook, webhook: {url: "http://127.0.0.1:8000/fleet/fallback"}}
      - {id: plain, type: Buffer, buffer: {bufferSize: 2, maxReplicas: 100}}
