- case: check good.yaml warned.yaml
  result: {exit: 0}
- case: check warned.yaml --fail-on-warnings
  result: {exit: 1}
- case: check good.yaml warned.yaml bad.yaml -o json
  result:
    exit: 1
    prints: {objects: 3, findings: [{file: warned.yaml, line: 6, kind: Scaler, name: a, path: 'metadata.annotations[autoscaling.stackable.tech/retry]', severity: warning, rule: scaler/retry-value, message: str}, {file: bad.yaml, line: 9, kind: ZoneAwarePodDisruptionBudget, name: db, path: spec.podNamePartitionRegex, severity: error, rule: zpdb/regex, message: str}]}
- case: check bad.yaml -o sarif
  result:
    exit: 1
    prints: {$schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: 2.1.0, runs: [{tool: {driver: {name: scalegate, rules: [{id: zpdb/regex, shortDescription: {text: str}}]}}, results: [{ruleId: zpdb/regex, level: error, message: {text: str}, locations: [{physicalLocation: {artifactLocation: {uri: bad.yaml}, region: {startLine: 9, snippet: {text: str}}}}]}]}]}
- case: check absent.yaml
  result: {exit: 2}
- case: explain good.yaml
  result: {exit: 0}
- case: explain bad.yaml
  result: {exit: 1}
- case: explain pod/a-0 -n well --snapshot snapshot.json
  result: {exit: 0}
- case: explain node/node-b -n zones --snapshot snapshot.json
  result: {exit: 1}
- case: status -A --settle-seconds 0 --snapshot snapshot.json -o json
  result:
    exit: 0
    prints: {budgets: [{namespace: frozen, name: db, mode: zone, observe: false, zones: [{name: a, replicas: 1, ready: 1, unavailable: 0, claimed: 0, allowed: 0}], strays: [], fault: str, never: null}, {namespace: invalid, name: db, mode: zone, observe: false, zones: [{name: a, replicas: 1, ready: 1, unavailable: 0, claimed: 0, allowed: 0}], strays: [], fault: str, never: null}, {namespace: native, name: db, mode: zone, observe: false, zones: [{name: a, replicas: 1, ready: 1, unavailable: 0, claimed: 0, allowed: 0}], strays: [], fault: str, never: null}, {namespace: observed, name: db, mode: zone, observe: true, zones: [{name: a, replicas: 1, ready: 1, unavailable: 0, claimed: 0, allowed: 0}, {name: b, replicas: 1, ready: 0, unavailable: 1, claimed: 0, allowed: 0}], strays: [], fault: null, never: null}, {namespace: partitions, name: db, mode: partition, observe: false, zones: [{name: a, replicas: 2, ready: 2, unavailable: 0, claimed: 0, allowed: 0}, {name: b, replicas: 1, ready: 0, unavailable: 1, claimed: 0, allowed: 0}], strays: [], fault: null, never: str}, {namespace: phases, name: db, mode: zone, observe: false, zones: [{name: a, replicas: 2, ready: 0, unavailable: 2, claimed: 0, allowed: 0}], strays: [], fault: str, never: null}, {namespace: stored, name: db, mode: zone, observe: false, zones: [{name: db-a, replicas: 1, ready: 1, unavailable: 1, claimed: 1, allowed: 0}, {name: db-b, replicas: 1, ready: 1, unavailable: 0, claimed: 0, allowed: 0}], strays: [], fault: null, never: null}, {namespace: stray, name: db, mode: zone, observe: false, zones: [{name: a, replicas: 1, ready: 1, unavailable: 0, claimed: 0, allowed: 0}], strays: [gone-0], fault: str, never: null}, {namespace: unhealthy, name: db, mode: zone, observe: false, zones: [{name: a, replicas: 1, ready: 0, unavailable: 1, claimed: 0, allowed: 0}, {name: b, replicas: 1, ready: 0, unavailable: 1, claimed: 0, allowed: 0}], strays: [], fault: null, never: null}, {namespace: well, name: db, mode: zone, observe: false, zones: [{name: a, replicas: 1, ready: 1, unavailable: 0, claimed: 0, allowed: 1}, {name: b, replicas: 1, ready: 1, unavailable: 0, claimed: 0, allowed: 1}], strays: [], fault: null, never: null}, {namespace: zones, name: db, mode: zone, observe: false, zones: [{name: a, replicas: 2, ready: 1, unavailable: 1, claimed: 0, allowed: 0}, {name: b, replicas: 1, ready: 1, unavailable: 0, claimed: 0, allowed: 0}], strays: [], fault: null, never: null}], stale: false}
- case: simulate policy.yaml --trace trace.csv -o json
  result: {exit: 0, prints: {policies: [{name: FleetPolicy/arena, serverHours: 4.042, secondsShort: 180.0, scaleUps: 4, scaleDowns: 1}]}}
- case: doctor --kubeconfig absent
  result: {exit: 2}
- case: serve --door back
  result: {exit: 2}
