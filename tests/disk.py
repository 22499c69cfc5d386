"""A project's files, as a person with an editor would find them."""

import os
from pathlib import Path

from graphlore.log.chain import Chain
from graphlore.log.keys import load_secret
from graphlore.log.project_folders import project_folder


def folder(project="test"):
    return project_folder(Path(os.environ["GRAPHLORE_HOME"]), project)


def segment(project="test", chain="log"):
    return folder(project) / chain / "00000001.jsonl"


def lines(path=None):
    return (path or segment()).read_bytes().splitlines(keepends=True)


def rewrite(new_lines, path=None):
    (path or segment()).write_bytes(b"".join(new_lines))


def replace(old, new):
    assert old in segment().read_bytes()
    segment().write_bytes(segment().read_bytes().replace(old, new))


def open_chain(name="log"):
    return Chain(folder() / name, load_secret(folder().parent.parent), "test")


def delete(pattern):
    paths = list(folder().glob(pattern))
    assert paths
    for path in paths:
        path.unlink()


def files_holding(home, needle):
    return [p for p in home.rglob("*") if p.is_file() and needle.lower() in p.read_bytes().lower()]


def texts(answer):
    return [hit["text"] for hit in answer["hits"]]
