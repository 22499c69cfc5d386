# promtool test rules alerts.test.yml
rule_files: [recording.yml, alerts.yml]
evaluation_interval: 1m

tests:
  - name: 96% in time raises nothing, nor do slow commands or a caller's mistakes
    interval: 1m
    input_series:
      - series: &calls graphlore_objective_seconds_count{door="http", objective="context", outcome="complete"}
        values: 0+100x90
      - series: &in_time graphlore_objective_seconds_bucket{door="http", objective="context", outcome="complete", le="0.3"}
        values: 0+96x90
      - series: graphlore_objective_seconds_count{door="cli", objective="context", outcome="complete"}
        values: 0+900x90
      - series: graphlore_errors_total{instance="a", door="http", kind="invalid"}
        values: 0+50x90
      - series: &verbs graphlore_verb_seconds_count{instance="a", door="http", verb="recall"}
        values: 0+100x90
      - series: &up up{job="graphlore", instance="a"}
        values: 1x90
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90m, exp_samples: []}
      - expr: round(10 * objective:graphlore_budget:burn_rate1h)
        eval_time: 90m
        exp_samples: [{labels: '{objective="context"}', value: 8}]

  - name: an outage pages, a blip does not, and the page ends with the outage
    interval: 1m
    input_series:
      - {series: *calls, values: 0+100x480}
      - {series: *in_time, values: 0+100x360 36000x59 36000+100x60}
    alert_rule_test:
      - {alertname: GraphloreFastBurn, eval_time: 6h10m, exp_alerts: []}
      - alertname: GraphloreFastBurn
        eval_time: 6h50m
        exp_alerts: &context_pages
          - exp_labels: {severity: page, objective: context}
            exp_annotations:
              summary: Many context calls are late or degraded
              runbook: docs/operations.md#graphlorefastburn
      - {alertname: GraphloreFastBurn, eval_time: 7h6m, exp_alerts: []}

  - name: 40% late pages through the longer pair of windows
    interval: 1m
    input_series:
      - {series: *calls, values: 0+100x30}
      - {series: *in_time, values: 0+60x30}
    alert_rule_test:
      - {alertname: GraphloreFastBurn, eval_time: 30m, exp_alerts: *context_pages}

  - name: answers that fail fast do not pass for good ones
    interval: 1m
    input_series:
      - {series: *calls, values: 0x10}
      - {series: *in_time, values: 0x10}
      - series: graphlore_objective_seconds_count{door="http", objective="context", outcome="degraded"}
        values: 0+100x10
      - series: graphlore_objective_seconds_bucket{door="http", objective="context", outcome="degraded", le="0.3"}
        values: 0+100x10
    alert_rule_test:
      - {alertname: GraphloreFastBurn, eval_time: 10m, exp_alerts: *context_pages}

  - name: a few slow calls on an idle server raise nothing
    interval: 1m
    input_series:
      - {series: *calls, values: 0+1x10 10x70}
      - {series: *in_time, values: 0x80}
      - {series: *up, values: 1x80}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 12m, exp_samples: []}
      - {expr: ALERTS, eval_time: 80m, exp_samples: []}

  - name: a restart is no outage
    interval: 1m
    input_series:
      - {series: *calls, values: 5000+100x10 0+100x10}
      - {series: *in_time, values: 1000+100x10 0+100x10}
    promql_expr_test:
      - expr: round(objective:graphlore_budget:burn_rate1h)
        eval_time: 20m
        exp_samples: [{labels: '{objective="context"}', value: 0}]

  - name: 8% late is a ticket and no page
    interval: 1m
    input_series:
      - {series: *calls, values: 0+100x90}
      - {series: *in_time, values: 0+92x90}
    alert_rule_test:
      - {alertname: GraphloreFastBurn, eval_time: 90m, exp_alerts: []}
      - alertname: GraphloreSlowBurn
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: ticket, objective: context}
            exp_annotations:
              summary: Over 5% of context calls are late or degraded
              runbook: docs/operations.md#graphloreslowburn

  - name: one stuck write pages, but a backlog that is being worked off does not
    interval: 30s
    input_series:
      - {series: 'graphlore_projection_lag_events{instance="stuck"}', values: 0 1x20}
      - {series: 'graphlore_projection_lag_seconds{instance="stuck"}', values: 0 0+30x20}
      - {series: 'graphlore_projection_lag_events{instance="rebuilding"}', values: 90000-1000x21}
      - {series: 'graphlore_projection_lag_seconds{instance="rebuilding"}', values: 0+30x21}
      - {series: 'graphlore_projection_lag_events{instance="busy"}', values: 3x21}
      - {series: 'graphlore_projection_lag_seconds{instance="busy"}', values: 0x21}
    alert_rule_test:
      - alertname: GraphloreStoreStuck
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: page, instance: stuck}
            exp_annotations:
              summary: Writes on stuck are not reaching the store
              runbook: docs/operations.md#graphlorestorestuck

  - name: one refused write pages
    interval: 1m
    input_series:
      - {series: 'graphlore_errors_total{instance="a", door="http", kind="log"}', values: 0 0 1x20}
    alert_rule_test:
      - alertname: GraphloreLogFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations:
              summary: a cannot read or write its log
              runbook: docs/operations.md#graphlorelogfailing
      - {alertname: GraphloreLogFailing, eval_time: 15m, exp_alerts: []}

  - name: the server's own errors page
    interval: 1m
    input_series:
      - {series: *verbs, values: 0+100x10}
      - {series: 'graphlore_errors_total{instance="a", door="http", kind="bug"}', values: 0+10x10}
    alert_rule_test:
      - alertname: GraphloreCallsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations:
              summary: Over 5% of calls to a fail through no fault of the caller
              runbook: docs/operations.md#graphlorecallsfailing

  - name: lasting refusals page, and one burst of them does not
    interval: 1m
    input_series:
      - {series: 'graphlore_wait_seconds_count{instance="full", turn="admitted"}', values: 0+100x20}
      - {series: 'graphlore_wait_seconds_count{instance="full", turn="refused"}', values: 0+5x20}
      - {series: 'graphlore_wait_seconds_count{instance="burst", turn="admitted"}', values: 0+100x20}
      - {series: 'graphlore_wait_seconds_count{instance="burst", turn="refused"}', values: 0x3 80x16}
    alert_rule_test:
      - alertname: GraphloreRefusingCalls
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: page, instance: full}
            exp_annotations:
              summary: full is past its capacity, and refuses over 1% of calls
              runbook: docs/operations.md#graphlorerefusingcalls

  - name: a standing queue raises a ticket
    interval: 1m
    input_series:
      - {series: 'graphlore_wait_seconds_count{instance="slow", turn="admitted"}', values: 0+100x30}
      - {series: 'graphlore_wait_seconds_bucket{instance="slow", turn="admitted", le="0.1"}', values: 0+90x30}
      - {series: 'graphlore_wait_seconds_count{instance="well", turn="admitted"}', values: 0+100x30}
      - {series: 'graphlore_wait_seconds_bucket{instance="well", turn="admitted", le="0.1"}', values: 0+97x30}
    alert_rule_test:
      - {alertname: GraphloreCallsWaiting, eval_time: 10m, exp_alerts: []}
      - alertname: GraphloreCallsWaiting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: slow}
            exp_annotations:
              summary: Over 5% of calls to slow wait more than 100 ms for a turn
              runbook: docs/operations.md#graphlorecallswaiting

  - name: a server that stays down pages
    interval: 1m
    input_series:
      - {series: *up, values: 1 0 1 0 0 0}
    alert_rule_test:
      - {alertname: GraphloreDown, eval_time: 3m, exp_alerts: []}
      - alertname: GraphloreDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: page, job: graphlore, instance: a}
            exp_annotations:
              summary: Prometheus cannot scrape Graphlore
              runbook: docs/operations.md#graphloredown
