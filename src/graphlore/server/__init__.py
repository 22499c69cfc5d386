"""The MCP door, over stdio or HTTP."""

import os

# Read when fastmcp is imported. Its banner would otherwise ask the internet for a newer release.
os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"
