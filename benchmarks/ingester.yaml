# The spec of every benchmark pod, sized like a Mimir ingester's.
nodeName: node-0
terminationGracePeriodSeconds: 1200
securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector: {matchLabels: {rollout-group: ingester}}
containers:
  - name: ingester
    image: grafana/mimir:2.17.0
    args:
      - -target=ingester
      - -config.expand-env=true
      - -config.file=/etc/mimir/mimir.yaml
      - -runtime-config.file=/var/mimir/runtime.yaml
      - -ingester.ring.zone-awareness-enabled=true
      - -blocks-storage.tsdb.dir=/data/tsdb
      - -server.grpc-max-concurrent-streams=500
    env:
      - {name: GOMAXPROCS, value: "8"}
      - {name: GOMEMLIMIT, value: 14GiB}
      - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    ports:
      - {name: http-metrics, containerPort: 8080}
      - {name: grpc, containerPort: 9095}
      - {name: memberlist, containerPort: 7946}
    readinessProbe: {httpGet: {path: /ready, port: http-metrics}, initialDelaySeconds: 60}
    resources: {requests: {cpu: "4", memory: 15Gi}, limits: {memory: 25Gi}}
    securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts:
      - {name: config, mountPath: /etc/mimir}
      - {name: runtime-config, mountPath: /var/mimir}
      - {name: storage, mountPath: /data}
volumes:
  - {name: config, configMap: {name: mimir-config}}
  - {name: runtime-config, configMap: {name: mimir-runtime}}
  - {name: storage, persistentVolumeClaim: {claimName: storage-ingester}}
