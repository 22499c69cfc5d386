# Each alert has an entry in docs/operations.md, and a case in alerts.test.yml.
groups:
  - name: graphlore-alerts
    rules:
      # The long window shows that it matters, and the short one that it is still going on.
      - alert: GraphloreFastBurn
        expr: |
          (objective:graphlore_budget:burn_rate1h > 14.4
            and objective:graphlore_budget:burn_rate5m > 14.4
            and objective:graphlore_calls:increase1h >= 20)
          or
          (objective:graphlore_budget:burn_rate6h > 6
            and objective:graphlore_budget:burn_rate30m > 6
            and objective:graphlore_calls:increase6h >= 20)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Many {{ $labels.objective }} calls are late or degraded"
          runbook: docs/operations.md#graphlorefastburn

      - alert: GraphloreSlowBurn
        expr: |
          (objective:graphlore_budget:burn_rate1d > 3
            and objective:graphlore_budget:burn_rate2h > 3
            and objective:graphlore_calls:increase1d >= 100)
          or
          (objective:graphlore_budget:burn_rate3d > 1
            and objective:graphlore_budget:burn_rate6h > 1
            and objective:graphlore_calls:increase3d >= 100)
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "Over 5% of {{ $labels.objective }} calls are late or degraded"
          runbook: docs/operations.md#graphloreslowburn

      # A write is timed when it arrives, so one that never does burns no budget.
      - alert: GraphloreStoreStuck
        expr: |
          graphlore_projection_lag_seconds > 10
          and delta(graphlore_projection_lag_events[2m]) >= 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Writes on {{ $labels.instance }} are not reaching the store"
          runbook: docs/operations.md#graphlorestorestuck

      - alert: GraphloreLogFailing
        expr: sum by (instance) (increase(graphlore_errors_total{kind="log"}[10m])) > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot read or write its log"
          runbook: docs/operations.md#graphlorelogfailing

      - alert: GraphloreCallsFailing
        expr: |
          sum by (instance) (rate(graphlore_errors_total{kind=~"store|model|bug|other"}[15m]))
            / sum by (instance) (rate(graphlore_verb_seconds_count[15m])) > 0.05
          and
          sum by (instance) (increase(graphlore_errors_total{kind=~"store|model|bug|other"}[15m])) >= 5
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Over 5% of calls to {{ $labels.instance }} fail through no fault of the caller"
          runbook: docs/operations.md#graphlorecallsfailing

      # A refused call is timed against no objective, so it burns no budget.
      - alert: GraphloreRefusingCalls
        expr: |
          sum by (instance) (rate(graphlore_wait_seconds_count{turn="refused"}[5m]))
            / sum by (instance) (rate(graphlore_wait_seconds_count[5m])) > 0.01
          and
          sum by (instance) (increase(graphlore_wait_seconds_count{turn="refused"}[5m])) >= 5
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} is past its capacity, and refuses over 1% of calls"
          runbook: docs/operations.md#graphlorerefusingcalls

      - alert: GraphloreCallsWaiting
        expr: |
          sum by (instance) (rate(graphlore_wait_seconds_bucket{turn="admitted", le="0.1"}[15m]))
            / sum by (instance) (rate(graphlore_wait_seconds_count{turn="admitted"}[15m])) < 0.95
          and
          sum by (instance) (increase(graphlore_wait_seconds_count{turn="admitted"}[15m])) >= 20
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Over 5% of calls to {{ $labels.instance }} wait more than 100 ms for a turn"
          runbook: docs/operations.md#graphlorecallswaiting

      - alert: GraphloreDown
        expr: up{job="graphlore"} == 0 or absent(up{job="graphlore"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Prometheus cannot scrape Graphlore
          runbook: docs/operations.md#graphloredown
