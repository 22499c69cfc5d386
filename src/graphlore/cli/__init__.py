"""The command line: parse, call, print.

`app` has every command, and `menu` arranges them. Help and completion come from `sketch`.
"""

import gc
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress

INTERRUPTED = 130  # the exit code by which a shell knows Ctrl-C


def main() -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it opens every package
    if sys.argv[1:2] == ["hook"]:  # an agent is waiting, so nothing else is imported
        from graphlore.cli import hook

        hook.main(sys.argv[2:])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a memory's text must survive any locale
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        gc.disable()  # imports leave little garbage, and a tenth of their time goes on seeking it
        app = _load(sys.argv[1:])
        gc.freeze()
        gc.enable()
        app(prog_name="graphlore")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _load(arguments: list[str]) -> Callable[..., object]:
    from graphlore.cli import borrowed_server

    if printed := borrowed_server.ask(arguments):
        with suppress(BrokenPipeError):  # `head` has read enough
            print(printed.text, flush=True)
        os._exit(0 if printed.ok else 1)
    from graphlore.cli import sketch

    if menu := sketch.menu_for(arguments):
        return menu
    from graphlore import metrics
    from graphlore.cli.app import app

    metrics.recorder.entry_point = "cli"
    return app
