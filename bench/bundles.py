"""Signing, verifying, sealing and opening bundles of growing size: python -m bench.bundles"""

import argparse
import gc
import random
import tempfile
import time
from pathlib import Path

from bench.common import print_table
from graphlore.features.bundles import encryption
from graphlore.features.bundles.bundle import sign
from graphlore.features.bundles.signers.keys import PrivateKey, new_seeds
from graphlore.features.bundles.verifier import read_bundle
from graphlore.log.event import new_id

WORDS = ["token", "cache", "deploy", "retry", "queue", "schema", "timeout", "worker", "index"]
STEPS = ("sign", "verify", "seal", "open")


def records(size):
    chance = random.Random(size)
    return [
        {
            "id": new_id(chance.randbytes(16)),
            "agent": "agent",
            "recorded_at": "2026-01-31T09:30:00.000000Z",
            "kind": "decision",
            "text": " ".join(chance.choices(WORDS, k=30)),
            "about": [f"src/{chance.choice(WORDS)}.py"],
            "session": f"session-{number // 50}",
        }
        for number in range(size)
    ]


def measure(size, key, folder):
    """Seconds for each step, with the writing or reading of its file; and the files' sizes."""
    given, plain, sealed = records(size), folder / "plain", folder / "sealed"

    def seal():
        bundle, opened = encryption.seal(key, "bench", given)
        encryption.grant(bundle, opened, key.public, None)
        bundle.save(sealed)

    def verify():
        assert len(read_bundle(plain).entries) == size

    def open_():
        assert len(encryption.contents(read_bundle(sealed), [key]).opened) == size

    seconds = []
    for step in (lambda: sign(key, "bench", given).save(plain), verify, seal, open_):
        gc.collect()
        started = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - started)
    return seconds, [path.stat().st_size / 1e6 for path in (plain, sealed)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    sizes, key = sorted(parser.parse_args().sizes), PrivateKey(new_seeds())
    with tempfile.TemporaryDirectory() as folder:
        measure(10, key, Path(folder))  # builds the validators
        measured = {size: measure(size, key, Path(folder)) for size in sizes}
    header = ["records", *(f"{step} (s)" for step in STEPS), "plain (MB)", "sealed (MB)"]
    print_table("Bundles", header, [[n, *times, *mb] for n, (times, mb) in measured.items()])
    each = {n: [1e6 * seconds / n for seconds in times] for n, (times, _) in measured.items()}
    rows = [[n, *map(round, micros)] for n, micros in each.items()]
    growth = [last / first for first, last in zip(each[sizes[0]], each[sizes[-1]], strict=True)]
    title = "Microseconds a record: linear if they stay level"
    print_table(title, ["records", *STEPS], [*rows, ["largest / smallest", *growth]])


if __name__ == "__main__":
    main()
