"""What this process reports to Prometheus. Labels come from fixed sets, never from input."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

OBJECTIVES = {"upsert": 0.1, "hybrid": 0.2, "context": 0.3}
LANES = ("exact", "keyword", "vector", "traversal")

_BUCKETS = sorted({0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.5, 1, 2, 5, *OBJECTIVES.values()})

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

OBJECTIVE_SECONDS = Histogram(
    "graphlore_objective_seconds",
    "upsert: from a write's call until the store has committed it; hybrid: a search, ranked; "
    "context: a recall, packed",
    ["objective"],
    buckets=_BUCKETS,
    registry=REGISTRY,
)
LANE_SECONDS = Histogram(
    "graphlore_lane_seconds", "One lane of a search", ["lane"], buckets=_BUCKETS, registry=REGISTRY
)
PROJECTION_LAG = Gauge(
    "graphlore_projection_lag_events",
    "Events in the logs that the store does not hold yet",
    registry=REGISTRY,
)
DEGRADED_ANSWERS = Counter(
    "graphlore_degraded_answers", "Recalls that named something they lacked", registry=REGISTRY
)

# A labelled series does not exist until it is first used.
for _objective in OBJECTIVES:
    OBJECTIVE_SECONDS.labels(_objective)
for _lane in LANES:
    LANE_SECONDS.labels(_lane)
