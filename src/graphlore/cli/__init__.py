"""The command line: parse, call, print."""

import io
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"]:  # an agent is waiting, so nothing else is imported
        from graphlore.cli import hook

        hook.main(sys.argv[2:])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a memory's text must survive any locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    from graphlore import metrics
    from graphlore.cli.app import app

    metrics.recorder.door = "cli"
    app(prog_name="graphlore")
