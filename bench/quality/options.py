"""The options that the quality commands share."""

import argparse
import tempfile
from contextlib import contextmanager
from pathlib import Path

from bench.common import DATA
from bench.quality import product, sets

FILES = {
    "commits": "commits",
    "locomo": "locomo/locomo.json",
    "longmemeval": "longmemeval/longmemeval_s.json.gz",
    "multi-hop": "multi-hop",
    "notes": "notes/notes.json",
}


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--sets",
        default="commits,locomo,longmemeval",
        help="Any of commits, locomo, longmemeval, multi-hop and pooled (default: %(default)s)",
    )
    parser.add_argument("--home", type=Path, help="Keep what is loaded here, for the next run")
    for name, file in FILES.items():
        parser.add_argument(f"--{name}", type=Path, default=DATA / file, help="Where this set is")
    return parser


@contextmanager
def loaded(options):
    """The chosen sets, and the home that holds them."""
    readers = {
        "commits": lambda: sets.commits(options.commits),
        "locomo": lambda: sets.locomo(options.locomo),
        "longmemeval": lambda: sets.longmemeval(options.longmemeval),
        "multi-hop": lambda: sets.multi_hop(options.multi_hop),
        "pooled": lambda: sets.pooled(sets.longmemeval(options.longmemeval)),
    }
    chosen = [readers[name]() for name in options.sets.split(",") if name]
    with tempfile.TemporaryDirectory(prefix="graphlore-bench-") as temporary:
        home = options.home or Path(temporary)
        for evaluation in chosen:
            product.load(evaluation, home)
        yield chosen, home
