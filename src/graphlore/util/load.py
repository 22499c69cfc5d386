"""Measures how busy this machine is, so that a starved peer is not taken for a frozen one."""

import time

ORDINARY_SLOWDOWN = 2  # up to which a healthy server still answers a check in time

_SAMPLE_SECONDS = 0.03  # of processor time: several turns of the scheduler, on every system


def slowdown() -> float:
    """How many times longer work takes now than on an idle machine."""
    wall, processor = time.perf_counter(), time.thread_time()
    while time.thread_time() - processor < _SAMPLE_SECONDS:
        pass
    return (time.perf_counter() - wall) / (time.thread_time() - processor)
