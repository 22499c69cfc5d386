"""Parse OpenAI's chat completions and responses, and Anthropic's messages.

Anything with an unexpected shape is skipped.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

_LISTS = {"/chat/completions": "messages", "/responses": "input", "/v1/messages": "messages"}


class Chat(NamedTuple):
    """A request in which a user has said something."""

    body: dict[str, Any]
    field: str  # of the body, which holds the messages
    messages: list[Any]
    prompts: list[int]  # the places of those in which the user speaks

    @property
    def prompt(self) -> str:
        """The user's latest message. Tool calls and their results may have followed it."""
        return _words(self.messages[self.prompts[-1]])

    @property
    def opening(self) -> str:
        return _words(self.messages[self.prompts[0]])

    def said(self) -> list[str]:
        return [_words(message) for message in self.messages]

    def with_context(self, context: str) -> bytes:
        """The request's body, with `context` added to the prompt.

        In a system message it would have too much authority, and would invalidate the prompt cache.
        """
        place, messages = self.prompts[-1], list(self.messages)
        content = messages[place]["content"]
        if isinstance(content, str):
            content = f"{context}\n\n{content}"
        else:  # last, since tools' results must come first
            part = {"type": "input_text" if self.field == "input" else "text", "text": context}
            content = [*content, part]
        messages[place] = messages[place] | {"content": content}
        return json.dumps(self.body | {self.field: messages}).encode()


def is_chat(method: str, path: str) -> bool:
    return method == "POST" and path.rstrip("/").endswith(tuple(_LISTS))


def read_chat(path: str, content: bytes) -> Chat | None:
    field = next((name for end, name in _LISTS.items() if path.rstrip("/").endswith(end)), None)
    body = _decoded(content)
    if field is None or not isinstance(body, dict):
        return None
    messages = body.get(field)
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if not isinstance(messages, list):
        return None
    prompts = [
        place
        for place, message in enumerate(messages)
        if _words(message).strip() and message.get("role") == "user"
    ]
    return Chat(body, field, messages, prompts) if prompts else None


def whole_answer(content: bytes) -> str:
    """The answer's text, without reasoning or tool calls. Of several choices, the first."""
    match _decoded(content):
        case {"choices": [{"message": message}, *_]}:
            return _words(message)
        case {"output": [*items]}:
            return "\n".join(filter(None, map(_words, items)))
        case message:
            return _words(message)


def streamed_answer(events: Iterable[str]) -> tuple[str, bool]:
    """The answer's text, and whether the model finished it."""
    pieces, has_ended = [], False
    for event in map(_decoded, events):
        match event:
            case {"choices": [{**choice}]} if not choice.get("index"):
                pieces.append(_words(choice.get("delta")))
                has_ended |= bool(choice.get("finish_reason"))
            case {"type": "response.output_text.delta", "delta": str(piece)}:
                pieces.append(piece)
            case {"type": "content_block_delta", "delta": {"text": str(piece)}}:
                pieces.append(piece)
            case {"type": "message_stop" | "response.completed" | "response.incomplete"}:
                has_ended = True
    return "".join(pieces), has_ended


def _words(message: Any) -> str:
    match message:
        case {"content": str(text)}:
            return text
        case {"content": [*parts]}:
            return "\n".join(filter(None, map(_text_of, parts)))
    return ""


def _text_of(part: Any) -> str:
    match part:
        case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            return text
    return ""


def _decoded(content: bytes | str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None
