"""A real team server in a process of its own, and its users."""

import json
import os
import re
import ssl
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

import graphlore
from graphlore.remote.keyring import Keyring


def command(*arguments, **settings):
    return subprocess.run(
        [sys.executable, "-m", "graphlore", *map(str, arguments)],
        env=environment(**settings),
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )


def environment(**settings):
    return os.environ | {f"GRAPHLORE_{name.upper()}": str(settings[name]) for name in settings}


def files_holding(folder, word):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if word.encode() in path.read_bytes()]


def texts(memory, query, **arguments):
    return sorted(hit["text"] for hit in memory.recall(query, **arguments)["hits"])


class Server:
    def __init__(self, folder, *options, ca=None, **settings):
        self.home, self.port, self._ca = folder / "server", 0, ca
        self._folder, self._options, self._settings = folder, options, settings

    def start(self):
        """Again on the same port, if it has run before."""
        output = self._folder / "server.log"
        arguments = ["serve", "--http", f"127.0.0.1:{self.port}", *map(str, self._options)]
        with output.open("w") as stderr:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "graphlore", *arguments],
                env=environment(home=self.home, **self._settings),
                stderr=stderr,
            )
        while not (serving := re.search(r"Serving (\S+)/mcp", output.read_text())):
            assert self.process.poll() is None, output.read_text()
            time.sleep(0.05)
        self.url, self.port = serving[1], urlsplit(serving[1]).port
        assert self.request("/healthz")[0] == 200
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def key(self, user, right="write", projects=("test",)):
        return Keyring(self.home).create(user, right, projects)[1]

    def first_token(self):
        return (self.home / "admin.token").read_text().strip()

    def settings(self, token):
        return {"server": self.url, "token": token}

    def open(self, token, **settings):
        return graphlore.open(**self.settings(token) | settings)

    def request(self, path, body=None, token=None, **headers):
        headers = {"Content-Type": "application/json", "Accept": "application/json"} | headers
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        if self._ca:
            trust = ssl.create_default_context(cafile=self._ca)
            connection = HTTPSConnection("127.0.0.1", self.port, timeout=60, context=trust)
        else:
            connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        with closing(connection):
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    __enter__ = start

    def __exit__(self, *exception):
        self.kill()
