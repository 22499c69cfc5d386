"""Attribute names from OpenTelemetry's Gen-AI conventions. Those for content are never used."""

OPERATION = "gen_ai.operation.name"
STORE = "gen_ai.memory.store.id"
RECORD = "gen_ai.memory.record.id"
RECORD_COUNT = "gen_ai.memory.record.count"
AGENT = "gen_ai.agent.name"
CONVERSATION = "gen_ai.conversation.id"
TOOL = "gen_ai.tool.name"
TOOL_CALL = "gen_ai.tool.call.id"
ERROR = "error.type"

SEARCH, CREATE, UPSERT, DELETE = "search_memory", "create_memory", "upsert_memory", "delete_memory"
EXECUTE_TOOL, INVOKE_AGENT, INVOKE_WORKFLOW = "execute_tool", "invoke_agent", "invoke_workflow"
