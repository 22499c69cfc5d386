# An objective is met by a call that is complete and within its limit. Only servers count: a
# command or a hook starts cold. docs/operations.md explains the objectives.
groups:
  - name: graphlore-objectives
    rules:
      # These two keep every label that tells counters apart, so that a rate sees each reset.
      - record: door_objective:graphlore_calls:total
        expr: sum without (outcome) (graphlore_objective_seconds_count{door=~"http|stdio"})
      - record: door_objective:graphlore_met:total
        expr: |
          sum without (outcome, le) (
               graphlore_objective_seconds_bucket{door=~"http|stdio", outcome="complete", objective="upsert", le="0.1"}
            or graphlore_objective_seconds_bucket{door=~"http|stdio", outcome="complete", objective="hybrid", le="0.2"}
            or graphlore_objective_seconds_bucket{door=~"http|stdio", outcome="complete", objective="context", le="0.3"}
          )

      # The share of calls that missed, over the 5% that may. At 1, 30 days use up the budget.
      - record: objective:graphlore_budget:burn_rate5m
        expr: |
          (1 - sum by (objective) (rate(door_objective:graphlore_met:total[5m]))
             / sum by (objective) (rate(door_objective:graphlore_calls:total[5m]))) / 0.05
      - record: objective:graphlore_budget:burn_rate30m
        expr: |
          (1 - sum by (objective) (rate(door_objective:graphlore_met:total[30m]))
             / sum by (objective) (rate(door_objective:graphlore_calls:total[30m]))) / 0.05
      - record: objective:graphlore_budget:burn_rate1h
        expr: |
          (1 - sum by (objective) (rate(door_objective:graphlore_met:total[1h]))
             / sum by (objective) (rate(door_objective:graphlore_calls:total[1h]))) / 0.05
      - record: objective:graphlore_budget:burn_rate2h
        expr: |
          (1 - sum by (objective) (rate(door_objective:graphlore_met:total[2h]))
             / sum by (objective) (rate(door_objective:graphlore_calls:total[2h]))) / 0.05
      - record: objective:graphlore_budget:burn_rate6h
        expr: |
          (1 - sum by (objective) (rate(door_objective:graphlore_met:total[6h]))
             / sum by (objective) (rate(door_objective:graphlore_calls:total[6h]))) / 0.05
      - record: objective:graphlore_budget:burn_rate1d
        expr: |
          (1 - sum by (objective) (rate(door_objective:graphlore_met:total[1d]))
             / sum by (objective) (rate(door_objective:graphlore_calls:total[1d]))) / 0.05
      - record: objective:graphlore_budget:burn_rate3d
        expr: |
          (1 - sum by (objective) (rate(door_objective:graphlore_met:total[3d]))
             / sum by (objective) (rate(door_objective:graphlore_calls:total[3d]))) / 0.05

      # With few calls, one slow one would page.
      - record: objective:graphlore_calls:increase1h
        expr: sum by (objective) (increase(door_objective:graphlore_calls:total[1h]))
      - record: objective:graphlore_calls:increase6h
        expr: sum by (objective) (increase(door_objective:graphlore_calls:total[6h]))
      - record: objective:graphlore_calls:increase1d
        expr: sum by (objective) (increase(door_objective:graphlore_calls:total[1d]))
      - record: objective:graphlore_calls:increase3d
        expr: sum by (objective) (increase(door_objective:graphlore_calls:total[3d]))
