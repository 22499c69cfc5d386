"""Make what docker-compose.yml needs and the checkout lacks: passwords and certificates.

What exists is kept, because Neo4j and Grafana remember their first password.
"""

import re
import secrets
from pathlib import Path

from certs.make import DEFAULT_DIRECTORY, make_certificates

PASSWORDS = ("GRAPHLORE_NEO4J_PASSWORD", "GRAFANA_ADMIN_PASSWORD")


def prepare(env_file: Path, certificates: Path) -> None:
    env_file.touch(mode=0o600)
    env_file.chmod(0o600)
    text = env_file.read_bytes().decode(errors="replace")
    with env_file.open("a", encoding="utf-8") as file:
        if text and not text.endswith("\n"):
            file.write("\n")
        for name in PASSWORDS:
            if not re.search(rf"^[ \t]*(export )?{name} *= *\S", text, re.MULTILINE):
                file.write(f"{name}={secrets.token_hex(16)}\n")
    if not (certificates / "ca.crt").exists():
        make_certificates(certificates)


if __name__ == "__main__":
    prepare(Path(__file__).parent.parent / ".env", DEFAULT_DIRECTORY)
