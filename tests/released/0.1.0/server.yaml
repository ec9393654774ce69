- case: {variables: {SCALEGATE_KIND: Scaler scaler scalers Autoscaler autoscaler autoscalers Scheduler scheduler schedulers Instance instance instances PriorityExpander priorityexpander priorityexpanders FleetAutoscaler fleetautoscaler fleetautoscalers FleetPolicy fleetpolicy fleetpolicies ZoneAwarePodDisruptionBudget zoneawarepoddisruptionbudget zoneawarepoddisruptionbudgets zpdb, SCALEGATE_SETTLE_SECONDS: '0', SCALEGATE_WARN_ONLY: zpdb/label}}
  result: {time: str, level: info, message: str}
- case: {get: /healthz, port: tls}
  result: {status: 200}
- case: {get: /readyz, port: tls}
  result: {status: 200}
- case: {get: /healthz, port: fleet}
  result: {status: 200}
- case: {get: /readyz, port: fleet}
  result: {status: 200}
- case: {get: /healthz, port: metrics}
  result: {status: 200}
- case: {get: /readyz, port: metrics}
  result: {status: 200}
- case: {post: /admission/validate, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, namespace: default, name: a, object: {apiVersion: autoscaling.stackable.tech/v1alpha1, kind: Scaler, metadata: {name: a}, spec: {replicas: 1}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: admission, outcome: allowed, reason: valid, ms: float, uid: u, operation: CREATE, kind: Scaler, namespace: default, name: a, user: '', rules: []}
- case: {post: /admission/validate, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, namespace: default, name: a, object: {apiVersion: autoscaling.stackable.tech/v1alpha1, kind: Scaler, metadata: {name: a}, spec: {replicas: -1}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 422, reason: Invalid, message: str, details: {group: autoscaling.stackable.tech, kind: Scaler, name: a, causes: [{reason: FieldValueInvalid, field: spec.replicas, message: str}]}}}}
    log: {time: str, level: info, door: admission, outcome: refused, reason: schema/range, ms: float, uid: u, operation: CREATE, kind: Scaler, namespace: default, name: a, user: '', rules: [schema/range]}
- case: {post: /admission/validate, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, namespace: default, name: db, object: {apiVersion: rollout-operator.grafana.com/v1, kind: ZoneAwarePodDisruptionBudget, metadata: {name: db}, spec: {selector: {matchLabels: {a: b}}, podNamePartitionRegex: (}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 422, reason: Invalid, message: str, details: {group: rollout-operator.grafana.com, kind: ZoneAwarePodDisruptionBudget, name: db, causes: [{reason: FieldValueInvalid, field: spec.podNamePartitionRegex, message: str}]}}}}
    log: {time: str, level: info, door: admission, outcome: refused, reason: zpdb/regex, ms: float, uid: u, operation: CREATE, kind: ZoneAwarePodDisruptionBudget, namespace: default, name: db, user: '', rules: [zpdb/regex]}
- case: {post: /admission/zpdb-validation, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, namespace: default, name: db, object: {apiVersion: rollout-operator.grafana.com/v1, kind: ZoneAwarePodDisruptionBudget, metadata: {name: db}, spec: {selector: {matchLabels: {a: b}}, podNamePartitionRegex: (}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 422, reason: Invalid, message: str, details: {group: rollout-operator.grafana.com, kind: ZoneAwarePodDisruptionBudget, name: db, causes: [{reason: FieldValueInvalid, field: spec.podNamePartitionRegex, message: str}]}}}}
    log: {time: str, level: info, door: admission, outcome: refused, reason: zpdb/regex, ms: float, uid: u, operation: CREATE, kind: ZoneAwarePodDisruptionBudget, namespace: default, name: db, user: '', rules: [zpdb/regex]}
- case: {post: /admission/validate, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, namespace: default, name: db, object: {apiVersion: rollout-operator.grafana.com/v1, kind: ZoneAwarePodDisruptionBudget, metadata: {name: db}, spec: {selector: {matchLabels: {a b: c}}}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true, warnings: [str, str]}}
    log: {time: str, level: info, door: admission, outcome: allowed, reason: warned, ms: float, uid: u, operation: CREATE, kind: ZoneAwarePodDisruptionBudget, namespace: default, name: db, user: '', rules: [zpdb/label, zpdb/too-few-zones]}
- case: {post: /admission/validate, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, namespace: default, name: a, object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: admission, outcome: allowed, reason: unchecked, ms: float, uid: u, operation: CREATE, kind: '', namespace: default, name: a, user: '', rules: []}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: zones, name: b-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: other-zone, ms: float, uid: u, operation: evict, namespace: zones, pod: b-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: zones, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: zone-full, ms: float, uid: u, operation: evict, namespace: zones, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: zones, name: other}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: eviction, outcome: allowed, reason: unguarded, ms: float, uid: u, operation: evict, namespace: zones, pod: other, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: zones, name: absent}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: eviction, outcome: allowed, reason: no-such-pod, ms: float, uid: u, operation: evict, namespace: zones, pod: absent, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: zones, name: loose}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: no-zone, ms: float, uid: u, operation: evict, namespace: zones, pod: loose, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: zones, name: b-0, object: {apiVersion: policy/v1, kind: Eviction, deleteOptions: {preconditions: {uid: earlier}}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: eviction, outcome: allowed, reason: other-uid, ms: float, uid: u, operation: evict, namespace: zones, pod: b-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: DELETE, namespace: zones, name: a-1, resource: {resource: pods}, userInfo: {username: ana}, oldObject: {apiVersion: v1, kind: Pod, metadata: {name: a-1, namespace: zones, uid: uid-a-1, labels: {group: db}, creationTimestamp: '2025-02-18T21:20:00Z', ownerReferences: [{kind: StatefulSet, name: a, controller: true}], resourceVersion: '1'}, spec: {nodeName: node-a}, status: {phase: Running, conditions: [{type: Ready, status: 'False', lastTransitionTime: '2025-02-19T21:17:00Z'}]}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: eviction, outcome: allowed, reason: not-ready, ms: float, uid: u, operation: delete, namespace: zones, pod: a-1, user: ana, dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: DELETE, namespace: zones, name: b-0, resource: {resource: pods}, userInfo: {username: 'system:node:one'}, oldObject: {apiVersion: v1, kind: Pod, metadata: {name: b-0, namespace: zones, uid: uid-b-0, labels: {group: db}, creationTimestamp: '2025-02-18T21:20:00Z', ownerReferences: [{kind: StatefulSet, name: b, controller: true}], resourceVersion: '1'}, spec: {nodeName: node-b}, status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2025-02-19T20:20:00Z'}]}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: eviction, outcome: allowed, reason: exempt, ms: float, uid: u, operation: delete, namespace: zones, pod: b-0, user: 'system:node:one', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: DELETE, namespace: zones, name: b-0, resource: {resource: pods}, userInfo: {username: ana}, oldObject: {apiVersion: v1, kind: Pod, metadata: {name: b-0, namespace: zones, uid: uid-b-0, labels: {group: db}, creationTimestamp: '2025-02-18T21:20:00Z', ownerReferences: [{kind: StatefulSet, name: b, controller: true}], resourceVersion: '1'}, spec: {nodeName: node-b}, status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2025-02-19T20:20:00Z'}]}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: other-zone, ms: float, uid: u, operation: delete, namespace: zones, pod: b-0, user: ana, dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: well, name: a-0, object: {apiVersion: policy/v1, kind: Eviction, deleteOptions: {preconditions: {resourceVersion: '1'}}}}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: version-precondition, ms: float, uid: u, operation: evict, namespace: well, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: well, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: eviction, outcome: allowed, reason: within-budget, ms: float, uid: u, operation: evict, namespace: well, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: well, name: b-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: other-zone, ms: float, uid: u, operation: evict, namespace: well, pod: b-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: phases, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: eviction, outcome: allowed, reason: pending, ms: float, uid: u, operation: evict, namespace: phases, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: phases, name: a-1}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: eviction, outcome: allowed, reason: finished, ms: float, uid: u, operation: evict, namespace: phases, pod: a-1, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: partitions, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: partition-full, ms: float, uid: u, operation: evict, namespace: partitions, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: partitions, name: a-1}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: uneven-zones, ms: float, uid: u, operation: evict, namespace: partitions, pod: a-1, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: stray, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: invalid-budget, ms: float, uid: u, operation: evict, namespace: stray, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: frozen, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: invalid-budget, ms: float, uid: u, operation: evict, namespace: frozen, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: invalid, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: invalid-budget, ms: float, uid: u, operation: evict, namespace: invalid, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: native, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: invalid-budget, ms: float, uid: u, operation: evict, namespace: native, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: observed, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true, warnings: [str]}}
    log: {time: str, level: info, door: eviction, outcome: observed, reason: other-zone, ms: float, uid: u, operation: evict, namespace: observed, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: stored, name: db-b-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: false, status: {status: Failure, code: 429, reason: TooManyRequests, message: str}}}
    log: {time: str, level: info, door: eviction, outcome: refused, reason: other-zone, ms: float, uid: u, operation: evict, namespace: stored, pod: db-b-0, user: '', dryRun: false, message: str}
- case: {post: /admission/pod-eviction, body: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE, subResource: eviction, namespace: unhealthy, name: a-0}}}
  result:
    status: 200
    reply: {apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: u, allowed: true}}
    log: {time: str, level: info, door: eviction, outcome: allowed, reason: within-budget, ms: float, uid: u, operation: evict, namespace: unhealthy, pod: a-0, user: '', dryRun: false, message: str}
- case: {post: /scale, body: {request: {uid: u, name: annotated, namespace: games, annotations: {scalegate.io/policy: plain}, status: {replicas: 10, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 10}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 15}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: as-wanted, ms: float, uid: u, namespace: games, fleet: annotated, policy: plain, winner: 'policies[0] Buffer', present: 10, wanted: 15, replicas: 15}
- case: {post: /fleet/plain, body: {request: {uid: u, name: plain, namespace: games, status: {replicas: 10, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 10}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 15}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: as-wanted, ms: float, uid: u, namespace: games, fleet: plain, policy: plain, winner: 'policies[0] Buffer', present: 10, wanted: 15, replicas: 15}
- case: {post: /scale, body: {request: {uid: u, name: plain, namespace: games, status: {replicas: 10, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 10}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 15}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: as-wanted, ms: float, uid: u, namespace: games, fleet: plain, policy: plain, winner: 'policies[0] Buffer', present: 10, wanted: 15, replicas: 15}
- case: {post: /fleet/plain, port: fleet, body: {request: {uid: u, name: plain, namespace: games, status: {replicas: 10, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 10}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 15}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: as-wanted, ms: float, uid: u, namespace: games, fleet: plain, policy: plain, winner: 'policies[0] Buffer', present: 10, wanted: 15, replicas: 15}
- case: {post: /scale, port: fleet, body: {request: {uid: u, name: plain, namespace: games, status: {replicas: 10, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 99}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 100}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: policy-bounds, ms: float, uid: u, namespace: games, fleet: plain, policy: plain, winner: 'policies[0] Buffer', present: 10, wanted: 100, replicas: 100}
- case: {post: /fleet/bounded, body: {request: {uid: u, name: bounded, namespace: games, status: {replicas: 10, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 0}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 10}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: min-replicas, ms: float, uid: u, namespace: games, fleet: bounded, policy: bounded, winner: 'policies[0] Buffer', present: 10, wanted: 5, replicas: 10}
- case: {post: /fleet/bounded, body: {request: {uid: u, name: bounded, namespace: games, status: {replicas: 10, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 50}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 20}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: max-replicas, ms: float, uid: u, namespace: games, fleet: bounded, policy: bounded, winner: 'policies[0] Buffer', present: 10, wanted: 55, replicas: 20}
- case: {post: /fleet/slow, body: {request: {uid: u, name: slow, namespace: games, status: {replicas: 50, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 0}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 50}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: scale-down-rate, ms: float, uid: u, namespace: games, fleet: slow, policy: slow, winner: 'policies[0] Buffer', present: 50, wanted: 5, replicas: 50}
- case: {post: /fleet/failing, body: {request: {uid: u, name: failing, namespace: games, status: {replicas: 50, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 0}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 50}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: failed-policy, ms: float, uid: u, namespace: games, fleet: failing, policy: failing, winner: 'policies[0] Buffer', present: 50, wanted: 5, replicas: 50, failures: str}
- case: {post: /fleet/unanswered, body: {request: {uid: u, name: unanswered, namespace: games, status: {replicas: 1, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 0}}}}
  result:
    status: 422
    reply: {error: str, reason: host-not-allowed}
    log: {time: str, level: info, door: fleet, outcome: unanswered, reason: host-not-allowed, ms: float, uid: u, namespace: games, fleet: unanswered, policy: unanswered, message: str}
- case: {post: /fleet/inactive, body: {request: {uid: u, name: inactive, namespace: games, status: {replicas: 1, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 0}}}}
  result:
    status: 422
    reply: {error: str, reason: schedule-inactive}
    log: {time: str, level: info, door: fleet, outcome: unanswered, reason: schedule-inactive, ms: float, uid: u, namespace: games, fleet: inactive, policy: inactive, message: str}
- case: {post: /fleet/absent, body: {request: {uid: u, name: absent, namespace: games, status: {replicas: 1, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 0}}}}
  result:
    status: 404
    reply: {error: str, reason: no-policy}
    log: {time: str, level: info, door: fleet, outcome: unanswered, reason: no-policy, ms: float, uid: u, namespace: games, fleet: absent, policy: absent, message: str}
- case: {post: /fleet/plain, body: {request: {uid: 5ca1e9a7-0, name: plain, namespace: games, status: {replicas: 1, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 0}}}}
  result:
    status: 508
    reply: {error: str, reason: loop}
    log: {time: str, level: info, door: fleet, outcome: unanswered, reason: loop, ms: float, uid: 5ca1e9a7-0, namespace: games, fleet: plain, policy: plain, message: str}
- case: {post: /fleet/peaks, body: {request: {uid: u, name: peaks, namespace: stored, status: {replicas: 80, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 0}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 55}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: scale-down-window, ms: float, uid: u, namespace: stored, fleet: peaks, policy: peaks, winner: 'policies[0] Buffer', present: 80, wanted: 5, replicas: 55}
- case: {post: /fleet/troughs, body: {request: {uid: u, name: troughs, namespace: stored, status: {replicas: 10, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 90}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 25}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: scale-up-window, ms: float, uid: u, namespace: stored, fleet: troughs, policy: troughs, winner: 'policies[0] Buffer', present: 10, wanted: 95, replicas: 25}
- case: {post: /fleet/changes, body: {request: {uid: u, name: changes, namespace: stored, status: {replicas: 14, readyReplicas: 0, reservedReplicas: 0, allocatedReplicas: 50}}}}
  result:
    status: 200
    reply: {response: {uid: u, scale: true, replicas: 14}}
    log: {time: str, level: info, door: fleet, outcome: answered, reason: scale-up-rate, ms: float, uid: u, namespace: stored, fleet: changes, policy: changes, winner: 'policies[0] Buffer', present: 14, wanted: 55, replicas: 14}
- case: {post: /admission/validate, body: []}
  result: {status: 400, reply: {error: str}, log: {time: str, level: info, door: http, outcome: rejected, reason: '400', ms: 0, path: /admission/validate, message: str}}
- case: {post: /admission/pod-eviction, body: []}
  result: {status: 400, reply: {error: str}, log: {time: str, level: info, door: http, outcome: rejected, reason: '400', ms: 0, path: /admission/pod-eviction, message: str}}
- case: {post: /scale, body: []}
  result: {status: 400, reply: {error: str}, log: {time: str, level: info, door: http, outcome: rejected, reason: '400', ms: 0, path: /scale, message: str}}
- case: {get: /metrics, port: metrics}
  result:
    status: 200
    gauge process_virtual_memory_bytes: [{}]
    gauge process_resident_memory_bytes: [{}]
    gauge process_start_time_seconds: [{}]
    counter process_cpu_seconds_total: [{}]
    gauge process_open_fds: [{}]
    gauge process_max_fds: [{}]
    counter scalegate_decisions_total: [{door: admission, outcome: allowed, reason: valid, '=': 1.0}, {door: admission, outcome: refused, reason: schema/range, '=': 1.0}, {door: admission, outcome: refused, reason: zpdb/regex, '=': 2.0}, {door: admission, outcome: allowed, reason: warned, '=': 1.0}, {door: admission, outcome: allowed, reason: unchecked, '=': 1.0}, {door: eviction, outcome: refused, reason: other-zone, '=': 4.0}, {door: eviction, outcome: refused, reason: zone-full, '=': 1.0}, {door: eviction, outcome: allowed, reason: unguarded, '=': 1.0}, {door: eviction, outcome: allowed, reason: no-such-pod, '=': 1.0}, {door: eviction, outcome: refused, reason: no-zone, '=': 1.0}, {door: eviction, outcome: allowed, reason: other-uid, '=': 1.0}, {door: eviction, outcome: allowed, reason: not-ready, '=': 1.0}, {door: eviction, outcome: allowed, reason: exempt, '=': 1.0}, {door: eviction, outcome: refused, reason: version-precondition, '=': 1.0}, {door: eviction, outcome: allowed, reason: within-budget, '=': 2.0}, {door: eviction, outcome: allowed, reason: pending, '=': 1.0}, {door: eviction, outcome: allowed, reason: finished, '=': 1.0}, {door: eviction, outcome: refused, reason: partition-full, '=': 1.0}, {door: eviction, outcome: refused, reason: uneven-zones, '=': 1.0}, {door: eviction, outcome: refused, reason: invalid-budget, '=': 4.0}, {door: eviction, outcome: observed, reason: other-zone, '=': 1.0}, {door: fleet, outcome: answered, reason: as-wanted, '=': 4.0}, {door: fleet, outcome: answered, reason: policy-bounds, '=': 1.0}, {door: fleet, outcome: answered, reason: min-replicas, '=': 1.0}, {door: fleet, outcome: answered, reason: max-replicas, '=': 1.0}, {door: fleet, outcome: answered, reason: scale-down-rate, '=': 1.0}, {door: fleet, outcome: answered, reason: failed-policy, '=': 1.0}, {door: fleet, outcome: unanswered, reason: host-not-allowed, '=': 1.0}, {door: fleet, outcome: unanswered, reason: schedule-inactive, '=': 1.0}, {door: fleet, outcome: unanswered, reason: no-policy, '=': 1.0}, {door: fleet, outcome: unanswered, reason: loop, '=': 1.0}, {door: fleet, outcome: answered, reason: scale-down-window, '=': 1.0}, {door: fleet, outcome: answered, reason: scale-up-window, '=': 1.0}, {door: fleet, outcome: answered, reason: scale-up-rate, '=': 1.0}, {door: http, outcome: rejected, reason: '400', '=': 3.0}]
    histogram scalegate_decision_seconds_bucket: [{door: admission, le: '0.0005'}, {door: admission, le: '0.001'}, {door: admission, le: '0.0025'}, {door: admission, le: '0.005'}, {door: admission, le: '0.01'}, {door: admission, le: '0.025'}, {door: admission, le: '0.05'}, {door: admission, le: '0.1'}, {door: admission, le: '0.25'}, {door: admission, le: '0.5'}, {door: admission, le: '1.0'}, {door: admission, le: '2.5'}, {door: admission, le: '5.0'}, {door: admission, le: '10.0'}, {door: admission, le: +Inf}, {door: eviction, le: '0.0005'}, {door: eviction, le: '0.001'}, {door: eviction, le: '0.0025'}, {door: eviction, le: '0.005'}, {door: eviction, le: '0.01'}, {door: eviction, le: '0.025'}, {door: eviction, le: '0.05'}, {door: eviction, le: '0.1'}, {door: eviction, le: '0.25'}, {door: eviction, le: '0.5'}, {door: eviction, le: '1.0'}, {door: eviction, le: '2.5'}, {door: eviction, le: '5.0'}, {door: eviction, le: '10.0'}, {door: eviction, le: +Inf}, {door: fleet, le: '0.0005'}, {door: fleet, le: '0.001'}, {door: fleet, le: '0.0025'}, {door: fleet, le: '0.005'}, {door: fleet, le: '0.01'}, {door: fleet, le: '0.025'}, {door: fleet, le: '0.05'}, {door: fleet, le: '0.1'}, {door: fleet, le: '0.25'}, {door: fleet, le: '0.5'}, {door: fleet, le: '1.0'}, {door: fleet, le: '2.5'}, {door: fleet, le: '5.0'}, {door: fleet, le: '10.0'}, {door: fleet, le: +Inf}, {door: http, le: '0.0005'}, {door: http, le: '0.001'}, {door: http, le: '0.0025'}, {door: http, le: '0.005'}, {door: http, le: '0.01'}, {door: http, le: '0.025'}, {door: http, le: '0.05'}, {door: http, le: '0.1'}, {door: http, le: '0.25'}, {door: http, le: '0.5'}, {door: http, le: '1.0'}, {door: http, le: '2.5'}, {door: http, le: '5.0'}, {door: http, le: '10.0'}, {door: http, le: +Inf}]
    histogram scalegate_decision_seconds_count: [{door: admission}, {door: eviction}, {door: fleet}, {door: http}]
    histogram scalegate_decision_seconds_sum: [{door: admission}, {door: eviction}, {door: fleet}, {door: http}]
    gauge scalegate_certificate_expiry_timestamp_seconds: [{}]
    counter scalegate_certificate_failures_total: [{'=': 0.0}]
    gauge scalegate_disruptions_allowed: [{budget: db, namespace: frozen, zone: a, '=': 0.0}, {budget: db, namespace: invalid, zone: a, '=': 0.0}, {budget: db, namespace: native, zone: a, '=': 0.0}, {budget: db, namespace: observed, zone: a, '=': 0.0}, {budget: db, namespace: observed, zone: b, '=': 0.0}, {budget: db, namespace: partitions, zone: a, '=': 0.0}, {budget: db, namespace: partitions, zone: b, '=': 0.0}, {budget: db, namespace: phases, zone: a, '=': 0.0}, {budget: db, namespace: stored, zone: db-a, '=': 0.0}, {budget: db, namespace: stored, zone: db-b, '=': 0.0}, {budget: db, namespace: stray, zone: a, '=': 0.0}, {budget: db, namespace: unhealthy, zone: a, '=': 0.0}, {budget: db, namespace: unhealthy, zone: b, '=': 0.0}, {budget: db, namespace: well, zone: a, '=': 0.0}, {budget: db, namespace: well, zone: b, '=': 0.0}, {budget: db, namespace: zones, zone: a, '=': 0.0}, {budget: db, namespace: zones, zone: b, '=': 0.0}]
    gauge scalegate_unavailable_pods: [{budget: db, namespace: frozen, zone: a, '=': 0.0}, {budget: db, namespace: invalid, zone: a, '=': 0.0}, {budget: db, namespace: native, zone: a, '=': 0.0}, {budget: db, namespace: observed, zone: a, '=': 0.0}, {budget: db, namespace: observed, zone: b, '=': 1.0}, {budget: db, namespace: partitions, zone: a, '=': 0.0}, {budget: db, namespace: partitions, zone: b, '=': 1.0}, {budget: db, namespace: phases, zone: a, '=': 2.0}, {budget: db, namespace: stored, zone: db-a, '=': 1.0}, {budget: db, namespace: stored, zone: db-b, '=': 0.0}, {budget: db, namespace: stray, zone: a, '=': 0.0}, {budget: db, namespace: unhealthy, zone: a, '=': 1.0}, {budget: db, namespace: unhealthy, zone: b, '=': 1.0}, {budget: db, namespace: well, zone: a, '=': 1.0}, {budget: db, namespace: well, zone: b, '=': 0.0}, {budget: db, namespace: zones, zone: a, '=': 1.0}, {budget: db, namespace: zones, zone: b, '=': 0.0}]
    gauge scalegate_budget_invalid: [{budget: db, namespace: frozen, '=': 1.0}, {budget: db, namespace: invalid, '=': 1.0}, {budget: db, namespace: native, '=': 1.0}, {budget: db, namespace: observed, '=': 0.0}, {budget: db, namespace: partitions, '=': 0.0}, {budget: db, namespace: phases, '=': 1.0}, {budget: db, namespace: stored, '=': 0.0}, {budget: db, namespace: stray, '=': 1.0}, {budget: db, namespace: unhealthy, '=': 0.0}, {budget: db, namespace: well, '=': 0.0}, {budget: db, namespace: zones, '=': 0.0}]
    gauge scalegate_claims: [{namespace: zones, '=': 0.0}, {namespace: well, '=': 1.0}, {namespace: phases, '=': 1.0}, {namespace: partitions, '=': 0.0}, {namespace: stray, '=': 0.0}, {namespace: frozen, '=': 0.0}, {namespace: invalid, '=': 0.0}, {namespace: native, '=': 0.0}, {namespace: observed, '=': 0.0}, {namespace: unhealthy, '=': 1.0}, {namespace: stored, '=': 1.0}]
    gauge scalegate_watch_staleness_seconds: [{resource: pods}, {resource: poddisruptionbudgets}, {resource: statefulsets}, {resource: zoneawarepoddisruptionbudgets}]
    counter scalegate_fleet_answers_total: [{limited_by: none, namespace: games, policy: plain, winner: 'policies[0] Buffer', '=': 4.0}, {limited_by: policy-bounds, namespace: games, policy: plain, winner: 'policies[0] Buffer', '=': 1.0}, {limited_by: min-replicas, namespace: games, policy: bounded, winner: 'policies[0] Buffer', '=': 1.0}, {limited_by: max-replicas, namespace: games, policy: bounded, winner: 'policies[0] Buffer', '=': 1.0}, {limited_by: scale-down-rate, namespace: games, policy: slow, winner: 'policies[0] Buffer', '=': 1.0}, {limited_by: failed-policy, namespace: games, policy: failing, winner: 'policies[0] Buffer', '=': 1.0}, {limited_by: scale-up-rate, namespace: stored, policy: changes, winner: 'policies[0] Buffer', '=': 1.0}, {limited_by: scale-down-window, namespace: stored, policy: peaks, winner: 'policies[0] Buffer', '=': 1.0}, {limited_by: scale-up-window, namespace: stored, policy: troughs, winner: 'policies[0] Buffer', '=': 1.0}]
    counter scalegate_fleet_policy_failures_total: [{namespace: games, policy: failing, reason: host-not-allowed, '=': 1.0}, {namespace: games, policy: unanswered, reason: host-not-allowed, '=': 1.0}]
    gauge scalegate_fleet_replicas: [{fleet: annotated, namespace: games, policy: plain, '=': 15.0}, {fleet: plain, namespace: games, policy: plain, '=': 100.0}, {fleet: bounded, namespace: games, policy: bounded, '=': 20.0}, {fleet: slow, namespace: games, policy: slow, '=': 50.0}, {fleet: failing, namespace: games, policy: failing, '=': 50.0}, {fleet: changes, namespace: stored, policy: changes, '=': 14.0}, {fleet: peaks, namespace: stored, policy: peaks, '=': 55.0}, {fleet: troughs, namespace: stored, policy: troughs, '=': 25.0}]
    counter scalegate_fleet_history_failures_total: [{'=': 0.0}]
