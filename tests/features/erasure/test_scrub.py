"""A scrubbed SQLite file keeps no byte of a deleted row, and stays in use meanwhile."""

import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from graphlore.util.database import Database, scrub_file

LONG = b"overflow" * 9000


@pytest.fixture
def names(tmp_path):
    schema = "CREATE TABLE names (name PRIMARY KEY); CREATE TABLE long (content)"
    with closing(Database(tmp_path / "100% #1.sqlite", schema)) as opened:
        yield opened


def some_names(count):
    chance = random.Random(count)
    return [(f"zq{chance.getrandbits(40):010x}{'x' * chance.randrange(40)}",) for _ in range(count)]


def copies(path):
    """Read by another process, since closing the file here would drop SQLite's locks."""
    program = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
    content = subprocess.check_output([sys.executable, "-I", "-S", "-c", program, path])
    return {found.decode() for found in re.findall(rb"zq[0-9a-f]{10}", content)}


def test_no_copy_of_a_row_is_left_behind_or_written_back(names):
    rows = some_names(3000)
    with names.writing() as db:
        db.executemany("INSERT INTO names VALUES (?)", rows)
        db.execute("INSERT INTO long VALUES (?)", (LONG,))
        db.executemany("DELETE FROM names WHERE name = ?", rows[::3])
    kept = {name[:12] for (name,) in set(rows) - set(rows[::3])}
    scrub_file(names.path)
    assert copies(names.path) > kept  # `secure_delete` and a checkpoint are not enough
    assert names.is_sound()  # which puts every page in this connection's cache
    scrub_file(names.path, rewrite=True)
    assert copies(names.path) == kept

    with names.writing() as db:
        db.executemany("INSERT INTO names VALUES (?)", [(f"zq{n:02x}",) for n in range(256)])
        assert db.execute("SELECT content FROM long").fetchone() == (LONG,)
    scrub_file(names.path)
    assert copies(names.path) == kept and names.is_sound()


def test_writers_go_on_and_lose_nothing(names):
    written = 0
    with ThreadPoolExecutor() as pool:
        scrubs = pool.submit(lambda: [scrub_file(names.path, rewrite=True) for _ in range(3)])
        while not scrubs.done():
            with names.writing() as db:
                db.execute("INSERT INTO names VALUES (hex(randomblob(30)))")
            written += 1
            wait([scrubs], 0.002)
        scrubs.result()
    with names.reading() as db:
        assert db.execute("SELECT count(*) FROM names").fetchone() == (written,)
    assert names.is_sound()
