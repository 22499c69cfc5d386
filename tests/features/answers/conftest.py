import os

import pytest

from tests.features.code.repo import Repo

POOL = """LIMIT = 5


def connect(address, retries):
    options = {'timeout': 30, 'retries': retries, 'keepalive': True}
    return open_connection(address, options)


def close_idle_connections(connections):
    return [connection.close() for connection in connections if connection.is_idle]
"""


class Shop(Repo):
    def __init__(self, root):
        super().__init__(root)
        self.hashes = {}

    def save(self, message, author, day, files=None):
        self.write(files or {})
        self.git("add", "-A")
        by = f"--author={author} <{author[0]}@example.com>"
        self.git("commit", "-qm", message, by, f"--date={day}T12:00:00Z")
        self.hashes[message.split()[0]] = self.git("rev-parse", "HEAD")


@pytest.fixture
def shop(home, tmp_path, monkeypatch):
    """A repository in which a file is renamed, reformatted and split, and another is removed."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    repo = Shop(tmp_path / "shop")
    repo.write({"db.py": POOL, "docs/notes.txt": "1\n", "old.py": "def legacy(): pass\n"})
    repo.git("init", "-qb", "main")
    repo.save("Start the shop", "Ada", "2024-01-10")
    repo.edit("db.py", "30", "45")
    repo.save(
        "Wait longer\n\nReplicas wake slowly. See #12.",
        "Ada",
        "2024-02-10",
        {"docs/notes.txt": "2\n"},
    )
    for gone in ("db.py", "old.py", "docs/notes.txt"):
        (repo.root / gone).unlink()
    files = {"src/pool.py": POOL.replace("30", "45"), "src/app.py": "import pool\n"}
    repo.save("Move into src", "Bo", "2024-03-05", files | {"src/main.py": "import app\n"})
    old = "{'timeout': 45, 'retries': retries, 'keepalive': True}"
    new = (
        '{\n        "timeout": 45,\n        "retries": retries,\n        "keepalive": True,\n    }'
    )
    repo.edit("src/pool.py", old, new)
    repo.save("Format the code", "tidy[bot]", "2024-03-20")
    idle = POOL[POOL.index("def close_idle") :]
    repo.edit("src/pool.py", f"\n\n{idle}", "")
    repo.save("Split the pool", "Ada", "2024-04-01", {"src/idle.py": idle})
    monkeypatch.chdir(repo.root)
    return repo
