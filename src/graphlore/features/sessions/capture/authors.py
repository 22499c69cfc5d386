"""Splits a message by who wrote each part. Hooks and transcript import both go through it."""

import re
from collections.abc import Collection, Iterator

from graphlore.hooks.event import Author, HookEvent

SPEAKERS: tuple[Author, ...] = ("user", "pasted", "assistant")  # whose words are kept as turns

_CLIENT_TAGS = (
    "system-reminder|memories|environment_context|user_instructions|INSTRUCTIONS|turn_aborted"
    "|user_shell_command|user_action|skill|ide_[a-z_]+|local-command-[a-z]+|command-(?!args)[a-z]+"
    "|bash-[a-z]+|user-prompt-submit-hook|hook_context|hook_prompt|scheduled-task|heartbeat"
    "|channel|recommended_plugins|codex_internal_context"
)
_AGENT_TAGS = "(?:agent|teammate|cross-session)-message|task-notification|subagent_notification"
_ATTRIBUTES = r"(?:\s[^<>]{0,500})?"
# A user may mention a tag in a sentence. There it counts only with the attributes a client gives.
_OPENING = re.compile(
    rf"(?m)(?:^[ \t]*+|(?<=>))<(?:(?P<client>{_CLIENT_TAGS})|(?P<agent>{_AGENT_TAGS}))"
    rf"{_ATTRIBUTES}>"
    rf"|<(?P<inline>{_AGENT_TAGS}) \w+=[^<>]{{0,500}}>"
    r"|(?:^|(?=<pasted_content id=))<(?P<pasted>pasted_content)(?P<id> [^<>]{0,100})?>"
)
_AUTHORS: dict[str, Author] = {
    "client": "client",
    "agent": "agent",
    "inline": "agent",
    "pasted": "pasted",
}
_GOES_ON_AS_A_SENTENCE = re.compile(r" +\w")
_MOST_MENTIONED = 50  # each costs a search of the whole text
_CLIENT_LINES = re.compile(
    r"(?m)^(?:\[Request interrupted[^\]\n]*\]|Caveat: The messages below.*"
    r"|(?:Full transcript available at|Read the output file to retrieve the result): .*)"
    r"|</?command-args>"
)
_SUMMARY = "This session is being continued"  # after a compaction
_NOTICES = ("Stop hook feedback:", "# AGENTS.md instructions")
_PLAN, _PLAN_END = "Implement the following plan:", "from before exiting plan mode"
_PLAN_FEEDBACK = "\nUser feedback on this plan: "
_IDE_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_IDE_REQUEST = "## My request for Codex:"


def by_author(event: HookEvent, scheduled: Collection[str] = ()) -> list[HookEvent]:
    """One event for each author of a prompt or an answer, with only that author's words.

    `scheduled` has the fingerprints of the prompts that the session has set a timer for.
    """
    is_scheduled = event.author == "user" and event.mark in scheduled
    words: dict[Author, list[str]] = {}
    for author, text in parts(event.text, "client" if is_scheduled else event.author):
        words.setdefault(author, []).append(text)
    texts = {author: "".join(pieces).strip() for author, pieces in words.items()}
    return [event._replace(author=author, text=text) for author, text in texts.items() if text]


def parts(text: str, sender: Author) -> Iterator[tuple[Author, str]]:
    """The pieces of a message in order, without the tags that a client puts around them."""
    opening = text.lstrip() if sender == "user" else ""
    if opening.startswith(_PLAN) and _PLAN_END in text:  # the user only approved it
        plan, _, feedback = text.partition(_PLAN_FEEDBACK)
        yield "assistant", plan
        text = feedback
    elif opening.startswith(_IDE_CONTEXT) and _IDE_REQUEST in text:
        context, _, text = text.rpartition(_IDE_REQUEST)
        yield "client", context
    elif opening.startswith(_SUMMARY) or text.startswith(_NOTICES):
        sender = "client"
    start = position = 0
    unclosed: set[str] = set()  # so that the text is searched once for each closing tag
    while tag := _OPENING.search(text, position):
        position = tag.end()
        kind = next(kind for kind in _AUTHORS if tag[kind])
        closing = f"</{tag[kind]}{tag['id'] or ''}>"
        end = -1 if closing in unclosed else _end(text, position, closing, tag[kind])
        if end < 0:
            unclosed.add(closing)
            is_mentioned = kind == "client" and _GOES_ON_AS_A_SENTENCE.match(text, position)
            if is_mentioned and len(unclosed) <= _MOST_MENTIONED:
                continue
            end = len(text)
        yield sender, _CLIENT_LINES.sub("", text[start : tag.start()])
        if kind == "pasted":
            yield "pasted" if sender == "user" else sender, f"{text[position:end].strip()}\n\n"
        else:
            yield _AUTHORS[kind], text[position:end]
        start = position = text.find(">", end) + 1 or len(text)
    yield sender, _CLIENT_LINES.sub("", text[start:])


def _end(text: str, start: int, closing: str, name: str) -> int:
    """Where a block ends, or -1. What it holds may have tags of the same name."""
    end = text.find(closing, start)
    if end < 0:
        return text.rfind(f"</{name}>", start)
    next_block = text.find(f"<{name}", end)
    return text.rfind(closing, end, next_block if next_block >= 0 else len(text))
