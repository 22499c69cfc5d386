"""The user's project, and other programs' variables, do not change how we serve."""

import pytest

from tests.processes import http_server, stdio_server
from tests.server.test_http import request

MOVED = "# Année\nFASTMCP_TRANSPORT=http\nFASTMCP_PORT=0\nFASTMCP_DEBUG=maybe\n"


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16"])
def test_serve_stays_on_stdio_whatever_an_env_file_holds(encoding, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(MOVED, encoding=encoding)
    monkeypatch.chdir(tmp_path)
    variables = {"FASTMCP_ENV_FILE": ".env", "fastmcp_transport": "http", "FASTMCP_PORT": "none"}
    with stdio_server(**variables) as server:
        assert server.ask("tools/list")["result"]["tools"]


def test_libraries_variables_move_no_route_and_admit_no_origin():
    variables = {
        "FASTMCP_STREAMABLE_HTTP_PATH": "/healthz",
        "FASTMCP_HTTP_ALLOWED_ORIGINS": '["*"]',
        "WEB_CONCURRENCY": "auto",
    }
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    with http_server(**variables) as server:
        assert request(server, "/mcp", listing)[0] == 200
        assert request(server, "/healthz", listing)[0] == 405
        assert request(server, "/mcp", listing, Origin="http://other.test")[0] == 403
