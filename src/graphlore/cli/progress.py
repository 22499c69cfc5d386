"""Progress on stderr, once work proves long: a bar on a terminal, else a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from graphlore.progress import Progress

_QUIET_SECONDS = 1.0
_LINE_SECONDS = 5.0


@contextmanager
def progress_bars() -> Iterator[Progress]:
    next_time = time.monotonic() + _QUIET_SECONDS
    draw: Progress | None = None

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal next_time, draw
        if time.monotonic() < next_time or (total and total < 100):
            return
        if sys.stderr.isatty():
            draw = draw or _bar(stack)
            draw(stage, done, total)
        elif done != total:
            print(f"{stage}: {done:,}{f' of {total:,}' if total else ''}", file=sys.stderr)
            next_time = time.monotonic() + _LINE_SECONDS

    with ExitStack() as stack:
        yield report


def _bar(stack: ExitStack) -> Progress:
    from rich import console, progress

    bar = stack.enter_context(
        progress.Progress(console=console.Console(stderr=True), transient=True)
    )
    task = bar.add_task("", total=None)
    return lambda stage, done, total: bar.update(
        task, description=stage, completed=done, total=total
    )
