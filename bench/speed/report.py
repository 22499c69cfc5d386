"""Results, kept as JSON lines so that separate runs can be compared, and printed with targets."""

import json
from datetime import UTC, datetime

from bench.common import print_table, read_json_lines
from graphlore.metrics import OBJECTIVES

_RECALL_TARGETS = {  # by size, in times the baseline
    "neo4j": {10_000: 2.5, 100_000: 1.8, 1_000_000: 1.5},
    "embedded": {10_000: 3, 100_000: 1.2, 1_000_000: 1.2},
}


def record(path, store, measure, size, values):
    at = datetime.now(UTC).isoformat(timespec="seconds")
    line = json.dumps({"at": at, "store": store, "measure": measure, "size": size} | values)
    with path.open("a", encoding="utf-8") as file:
        file.write(line + "\n")


def print_report(path, store, measures):
    """The latest result of each measure at each size."""
    results = [r for r in read_json_lines(path) if r["store"] == store] if path.exists() else []
    for measure in measures:
        latest = {result["size"]: result for result in results if result["measure"] == measure}
        if latest:
            for title, header, rows in _TABLES[measure](dict(sorted(latest.items())), store):
                if rows:
                    print_table(f"{title} ({store})", header.split(" | "), rows)


def verdict(target, is_met, applies=True):
    return f"{target}: {'met' if is_met else 'MISSED'}" if applies else "none"


def spread(times):
    return f"{times['p50']:.1f} ({times['p95']:.1f})"


def _load(results, store):
    rows = [
        [f"{size:,}", r["origin"], f"{r['seconds']:.0f}", r["embedded"]]
        for size, r in results.items()
    ]
    yield "Data", "memories | made of | seconds of the last load | texts that it embedded", rows


def _recall(results, store):
    rows = []
    for size, result in results.items():
        for subset in ("all", "short", "commit"):
            ours, bare, empty = (result[subset][n] for n in ("graphlore", "baseline", "empty"))
            ratio, is_all = (ours["p50"] - empty["p50"]) / bare["p50"], subset == "all"
            most = _RECALL_TARGETS[store].get(size) if is_all else None
            target = verdict(f"at most {most}", ratio <= most, True) if most else ""
            abstained = f"{result['abstained']:.0%}" if is_all else ""
            times = map(spread, (ours, bare, empty))
            rows.append([f"{size:,}", subset, *times, f"{ratio:.2f}", target, abstained])
    header = "memories | questions | Graphlore | baseline | empty call | "
    header += "(Graphlore - empty) / baseline | target | said that nothing is known"
    yield "Recall in ms, p50 (p95)", header, rows

    medians = {size: result["all"]["graphlore"]["p50"] for size, result in results.items()}
    growth = {s: medians[s] / medians[s // 10] for s in medians if s // 10 in medians}
    rows = [
        [f"{s // 10:,} to {s:,}", f"{x:.2f}", verdict("at most 2", x <= 2, store == "neo4j")]
        for s, x in growth.items()
    ]
    yield "Recall's p50 when the data grows ten times", "memories | ratio | target", rows
    yield _memory("stdio server that answers", results, store)


def _remember(results, store):
    yield _against_smallest("Remember", results, 1.5, at=100_000)


def _start(results, store):
    at = 1_000_000 if store == "neo4j" else None
    yield _against_smallest("Start to first answer", results, 2, at)


def _against_smallest(title, results, limit, at):
    smallest, rows = min(results), []
    for size, times in results.items():
        ratio = times["p50"] / results[smallest]["p50"]
        target = verdict(f"at most {limit}", ratio <= limit, (smallest, size) == (1000, at))
        rows.append([f"{size:,}", spread(times), f"{ratio:.2f}", target])
    return title, f"memories | ms, p50 (p95) | against {smallest:,} | target", rows


def _objectives(results, store):
    rows = []
    for size, result in results.items():
        for name, seconds in OBJECTIVES.items():
            calls, within, p95 = (result[name][field] for field in ("calls", "within", "p95"))
            target = verdict(f"under {1000 * seconds:.0f}", within >= 0.95, store == "neo4j")
            rows.append([f"{size:,}", name, calls, f"{p95:.0f}", f"{within:.1%}", target])
    header = "memories | objective | calls | p95 in ms, from buckets | within it | target"
    yield "Objectives while writes go on, from /metrics", header, rows
    rows = [
        [f"{size:,}", spread(r["recall"]), spread(r["remember"]), r["degraded"]]
        for size, r in results.items()
    ]
    header = "memories | recall | remember | degraded or empty"
    yield "The same calls as the HTTP client saw them, in ms, p50 (p95)", header, rows
    yield _memory("HTTP server that answers and writes", results, store)


def _memory(server, results, store):
    limit = 500 if store == "neo4j" else 1000
    rows = [
        [f"{size:,}", f"{r['peak_mb']:.0f}", verdict(f"under {limit}", r["peak_mb"] < limit)]
        for size, r in results.items()
    ]
    return f"Peak memory of the {server}", "memories | MB | target", rows


def _nearest(results, store):
    rows = [
        [f"{size:,}", r["share"], verdict("at least 0.98", r["share"] >= 0.98, size <= 100_000)]
        for size, r in results.items()
    ]
    yield "The exact ten nearest among the lane's 100", "memories | share | target", rows


def _rebuild(results, store):
    rows = [[f"{s:,}", *_rates(r["graphlore"], [r["bare"]], 0.7)] for s, r in results.items()]
    yield "Rebuild, memories a second", "memories | Graphlore | bare MERGE | ratio | target", rows


def _embedding(results, store):
    rows = [
        [f"{size:,}", *_rates(r["graphlore"], [r["threads"], r["batches"]], 0.9)]
        for size, r in results.items()
    ]
    header = "texts | Graphlore | bare threads | bare sorted batches | against the better | target"
    yield "Embedding, texts a second", header, rows


def _rates(ours, others, least):
    ratio = ours / max(others)
    rates = [f"{rate:.0f}" for rate in (ours, *others)]
    return [*rates, f"{ratio:.2f}", verdict(f"at least {least}", ratio >= least)]


_TABLES = {
    "load": _load,
    "recall": _recall,
    "nearest": _nearest,
    "start": _start,
    "remember": _remember,
    "objectives": _objectives,
    "rebuild": _rebuild,
    "embedding": _embedding,
}
