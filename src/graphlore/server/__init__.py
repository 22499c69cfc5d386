"""The MCP server, over stdio or HTTP, and what else a team server offers over HTTP."""

import os

# When it is imported, fastmcp reads its settings from FASTMCP_* variables in any letter case, and
# from ./.env. Those belong to the user's own program, and could move us to an unguarded port.
for _name in [name for name in os.environ if name.upper().startswith("FASTMCP_")]:
    del os.environ[_name]
os.environ.update(
    FASTMCP_ENV_FILE=os.devnull,
    FASTMCP_CHECK_FOR_UPDATES="off",  # or its banner asks the internet for a newer release
    FASTMCP_LOG_ENABLED="false",  # or it prints through a handler of its own
    FASTMCP_TELEMETRY_MODE="off",  # its spans cost time even when unused
)
