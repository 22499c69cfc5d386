"""A real RFC 3161 authority on loopback: `openssl ts` behind an HTTP server."""

import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from conftest import require

CONFIG = """
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical,CA:TRUE
keyUsage = critical,keyCertSign
[signer]
extendedKeyUsage = critical,timeStamping
keyUsage = critical,digitalSignature
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = sha256, sha512
ess_cert_id_alg = sha256
"""


class Authority:
    def __init__(self, folder):
        require(None if shutil.which("openssl") else "openssl is not installed")
        self._folder, self.ca, self.queries, self.canned = folder, folder / "root.pem", [], None
        (folder / "openssl.cnf").write_text(CONFIG)
        (folder / "serial").write_text("01\n")
        new = "req -config openssl.cnf -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        for name, issuer in (("root", ""), ("signer", "-CA root.pem -CAkey root.key")):
            files = f"-keyout {name}.key -out {name}.pem"
            self.openssl(f"{new} -extensions {name} -subj /CN={name} {files} {issuer}")

    def openssl(self, arguments):
        command = ["openssl", *arguments.split()]
        return subprocess.run(command, cwd=self._folder, check=True, capture_output=True).stdout

    def answer(self, query):
        self.queries.append(query)
        (self._folder / "query").write_bytes(query)
        return self.canned or self.openssl("ts -reply -config openssl.cnf -queryfile query")

    @contextmanager
    def serving(self):
        authority = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                query = self.rfile.read(int(self.headers["Content-Length"]))
                is_query = self.headers["Content-Type"] == "application/timestamp-query"
                self.send_response(200 if is_query and self.path == "/" else 404)
                self.end_headers()
                self.wfile.write(authority.answer(query))

            def log_message(self, *arguments):
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            self.url = f"http://127.0.0.1:{server.server_port}/"
            self.settings = {"anchor_url": self.url, "anchor_ca": self.ca}
            yield self
            server.shutdown()
