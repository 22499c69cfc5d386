"""A virtual environment for each peer, made on first use."""

import os
import subprocess
import venv

from bench.common import CACHE

_REQUIREMENTS = {
    "graphiti": ["graphiti-core==0.31.2", "httpx"],
    "zaxy": ["zaxy-memory==3.2.0", "mcp<2"],
}


def python_of(peer):
    folder = CACHE / "peers" / peer
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([python, "-m", "pip", "install", "-q", *_REQUIREMENTS[peer]], check=True)
        (folder / "installed").touch()
    return str(python)


def bare_environment(home, **settings):
    """A peer inherits no key, proxy or address that it could call out with."""
    needed = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    return needed | {"HOME": str(home)} | settings
