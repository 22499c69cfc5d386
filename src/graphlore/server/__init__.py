"""The MCP door, over stdio or HTTP, and what else a team server offers over HTTP."""

import os

# Read when fastmcp is imported. Its banner would otherwise ask the internet for a newer release.
os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"
os.environ.setdefault("FASTMCP_TELEMETRY_MODE", "off")  # its spans cost time even when unused
