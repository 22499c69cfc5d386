"""An MCP server whose one tool does nothing: what any call costs before the product begins."""

import graphlore.server  # noqa: F401 - sets fastmcp up before it is imported

# isort: split
from fastmcp import FastMCP

if __name__ == "__main__":
    server = FastMCP("empty")
    server.tool(lambda: "ok", name="nothing", output_schema=None)
    server.run(show_banner=False, log_level="WARNING")
