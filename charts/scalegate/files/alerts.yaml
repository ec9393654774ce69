# The chart puts the release's name in place of job="scalegate".
groups:
  - name: scalegate
    rules:
      - alert: ScalegateDown
        expr: absent(up{job="scalegate"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No scalegate replica answers, so drains in covered namespaces fail.
          description: Run scalegate doctor. docs/operations.md says how to lift the webhooks.
      - alert: ScalegateCertificateExpiring
        expr: (scalegate_certificate_expiry_timestamp_seconds{job="scalegate"} > 0) - time() < 7 * 86400
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The certificate of {{ $labels.instance }} expires in {{ $value | humanizeDuration }}.
          description: Its renewal is failing. The replica's log says why.
      - alert: ScalegateCertificateNotUpdated
        expr: rate(scalegate_certificate_failures_total{job="scalegate"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot load, store or publish its certificate."
          description: The old one stays in use. The replica's log says why.
      - alert: ScalegateWatchStale
        expr: scalegate_watch_staleness_seconds{job="scalegate"} > 45
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has lost sight of {{ $labels.resource }}, and refuses evictions."
          description: Check its connection to the API server, and run scalegate doctor for its rights.
      - alert: ScalegateBudgetInvalid
        expr: max by (namespace, budget) (scalegate_budget_invalid{job="scalegate"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The budget {{ $labels.namespace }}/{{ $labels.budget }} is invalid, and refuses every eviction.
          description: scalegate status gives the cause.
      - alert: ScalegateDrainStuck
        expr: sum(rate(scalegate_decisions_total{job="scalegate", door="eviction", outcome="refused"}[10m])) > 0 unless sum(rate(scalegate_decisions_total{job="scalegate", door="eviction", outcome="allowed"}[10m])) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: For an hour evictions have been refused and none allowed.
          description: scalegate status shows what blocks them. See docs/runbook.md.
      - alert: ScalegateFleetPolicyFailing
        expr: sum by (namespace, policy) (rate(scalegate_fleet_policy_failures_total{job="scalegate"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Part of the FleetPolicy {{ $labels.namespace }}/{{ $labels.policy }} keeps failing, so its Fleets cannot shrink.
          description: The fleet door's log lines give the error.
