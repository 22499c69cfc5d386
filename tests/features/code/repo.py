"""A real git repository to work in."""

import subprocess

AUTH = """import hashlib

TOKEN_MINUTES = 15


def verify_token(token):
    return hashlib.sha256(token).hexdigest() in KNOWN


class Session:
    def refresh(self):
        return issue(self.user, TOKEN_MINUTES)
"""


class Repo:
    def __init__(self, root):
        self.root = root

    def git(self, *arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(["git", *who, *arguments], cwd=self.root, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(text.encode())

    def edit(self, path, old, new):
        text = (self.root / path).read_bytes().decode()
        assert old in text
        self.write({path: text.replace(old, new)})

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")


def flags(memory, id):
    """As a recall gives them."""
    hits = memory.recall("quokka", limit=50)["hits"]
    return next(hit["flags"] for hit in hits if hit["id"] == id)


def note(memory, *about, **more):
    return memory.remember(f"The quokka {len(about)} minds this.", about=about, **more)["id"]
