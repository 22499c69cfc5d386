"""A progress bar on a terminal, once work proves long. A script or an agent is shown nothing."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from graphlore.util.progress import Progress, silent

_QUIET_SECONDS = 1.0
_LEAST_TOTAL = 100


@contextmanager
def progress_bars() -> Iterator[Progress]:
    quiet_until = time.monotonic() + _QUIET_SECONDS
    draw: Progress | None = None

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal draw
        if time.monotonic() >= quiet_until and not (total and total < _LEAST_TOTAL):
            draw = draw or _bar(stack)
            draw(stage, done, total)

    with ExitStack() as stack:
        yield report if sys.stderr.isatty() else silent


def _bar(stack: ExitStack) -> Progress:
    from rich import console, progress

    bar = stack.enter_context(
        progress.Progress(console=console.Console(stderr=True), transient=True)
    )
    task = bar.add_task("", total=None)
    return lambda stage, done, total: bar.update(
        task, description=stage, completed=done, total=total
    )
