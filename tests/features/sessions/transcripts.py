"""A client's transcript, as the hook events that its session would have sent."""

import json


def events(path, folder):
    """With the session's paths moved into `folder`."""
    lines = [line for line in map(_parsed, path.read_text("utf-8").splitlines()) if line]
    places = (line.get("cwd") or line.get("payload", {}).get("cwd") for line in lines)
    if place := next(filter(None, places), None):
        lines = json.loads(json.dumps(lines).replace(place, json.dumps(str(folder))[1:-1]))
    told = _codex(lines) if any("payload" in line for line in lines) else _claude_code(lines)
    answer = None
    yield "SessionStart", {"source": "startup"}
    for name, fields in [*told, ("SessionEnd", {"reason": "other"})]:
        if answer and name in ("UserPromptSubmit", "SessionEnd"):
            yield "Stop", answer
        answer = fields if name == "Stop" else None
        if not answer:
            yield name, fields


def _parsed(line):
    parsed = json.loads(line) if line.startswith("{") else None
    return parsed if isinstance(parsed, dict) else None


def _claude_code(lines):
    calls = {}
    for line in lines:
        content = line["message"].get("content") if isinstance(line.get("message"), dict) else []
        for block in (
            [{"type": "text", "text": content}] if isinstance(content, str) else content or ()
        ):
            match block, line.get("type"):
                case {"type": "text", "text": text}, "user":
                    yield "UserPromptSubmit", {"prompt": text}
                case {"type": "text", "text": text}, "assistant":
                    yield "Stop", {"last_assistant_message": text}
                case {"type": "tool_use", "id": id, "name": name, "input": given}, _:
                    calls[id] = {"tool_name": name, "tool_input": given, "tool_use_id": id}
                    yield "PreToolUse", calls[id]
                case {"tool_use_id": id, "content": error, "is_error": True}, _ if id in calls:
                    yield "PostToolUseFailure", calls[id] | {"error": error}
                case {"tool_use_id": id, "content": text}, _ if id in calls:
                    response = line.get("toolUseResult", {"stdout": text})
                    yield "PostToolUse", calls[id] | {"tool_response": response}


def _codex(lines):
    calls = {}
    for line in lines:
        match line.get("payload"):
            case {"type": "user_message", "message": text}:
                yield "UserPromptSubmit", {"prompt": text}
            case {"type": "agent_message", "message": text}:
                yield "Stop", {"last_assistant_message": text}
            case {"call_id": id, "name": name} as call:
                given = json.loads(call.get("arguments") or "{}")
                command = call.get("input") or given.get("command") or given.get("cmd")
                tool = name if name == "apply_patch" or not command else "Bash"
                calls[id] = {"tool_name": tool, "tool_input": {"command": command}}
                calls[id]["tool_use_id"] = id
                yield "PreToolUse", calls[id]
            case {"call_id": id, "output": output} if id in calls:
                yield "PostToolUse", calls[id] | {"tool_response": output}
