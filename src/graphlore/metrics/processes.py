"""Prometheus's usual `process_*` metrics, over all of a server's processes. Only Linux has them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from prometheus_client import Metric, ProcessCollector
from prometheus_client.registry import Collector

_CPU = "process_cpu_seconds"
# The others are added up. The limit on descriptors holds for each process alone.
_COMBINED: dict[str, Callable[[Iterable[float]], float]] = {
    "process_start_time_seconds": min,
    "process_open_fds": max,
    "process_max_fds": min,
}


class ProcessTotals(Collector):
    def __init__(self, pids: Callable[[], Iterable[int]]) -> None:
        self._pids = pids
        self._cpu: dict[int, float] = {}  # of ended processes too, since a counter must not fall

    def collect(self) -> Iterator[Metric]:
        families: dict[str, Metric] = {}
        values: defaultdict[str, dict[int, float]] = defaultdict(dict, {_CPU: self._cpu})
        for pid in self._pids():
            for family in ProcessCollector(pid=partial(int, pid), registry=None).collect():
                families[family.name] = family
                values[family.name][pid] = family.samples[0].value
        for name, family in families.items():
            total = _COMBINED.get(name, sum)(values[name].values())
            family.samples = [family.samples[0]._replace(value=total)]
            yield family
