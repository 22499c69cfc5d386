"""`serve` and `hook` for Codex's worktrees, which have none of the files that `init` wrote.

Codex runs this from the user's own settings, and so in every folder. It does nothing unless the
folder is a worktree of a repository that `init` set up, and has Graphlore by no other way.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from graphlore import __version__, cli
from graphlore.hooks import settings, worktrees
from graphlore.hooks.mailbox import find_root


def main(arguments: list[str]) -> None:
    is_hook = arguments[:1] == ["hook"]
    home = Path(arguments[-1]) if "--home" in arguments else settings.find_home()
    root = find_root(Path.cwd())
    if worktrees.is_of_a_listed_repository(home, root) and not _has_it_already(root, is_hook):
        cli.main()
    elif is_hook:
        sys.stdin.buffer.read()
    else:
        _serve_no_tools()


def _has_it_already(root: Path, is_hook: bool) -> bool:
    user = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    if not is_hook:
        entry = b"[mcp_servers.graphlore]"
        return any(_holds(folder / "config.toml", entry) for folder in (root / ".codex", user))
    # For a worktree that has this folder, Codex loads the main checkout's hooks. An empty one is
    # made by its sandbox, while a command runs.
    return any(root.glob(".codex/*")) or _holds(user / "hooks.json", b"graphlore hook codex")


def _holds(path: Path, words: bytes) -> bool:
    with suppress(OSError):
        return words in path.read_bytes()
    return False


def _serve_no_tools() -> None:
    """Codex would warn of a server that exits, and the real one is slow to load."""
    for line in filter(bytes.strip, sys.stdin.buffer):
        request = json.loads(line)
        reply: dict[str, object] = {"error": {"code": -32601, "message": "Method not found"}}
        match request:
            case {"method": "initialize", "params": {"protocolVersion": version}}:
                about = {"name": "graphlore", "version": __version__}
                greeting = {"capabilities": {"tools": {}}, "serverInfo": about}
                reply = {"result": {"protocolVersion": version} | greeting}
            case {"method": "tools/list"}:
                reply = {"result": {"tools": []}}
            case {"method": "ping"}:
                reply = {"result": {}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
