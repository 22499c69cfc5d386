"""Labels for the signals, flags and states in replies. One with no label is shown as it is."""

SIGNALS = {
    "keyword": "Shares words",
    "vector": "Close in meaning",
    "exact": "Names the same thing",
    "traversal": "Linked in the graph",
    "chain": "Named by a better hit",
    "context": "Covers the question",
    "session_keyword": "Words, with its session",
    "session_vector": "Meaning, with its session",
    "reply": "Answers a like question",
    "episode": "Sums up a matching session",
    "recent": "Recent, on these files",
    "date": "From the time asked about",
    "speaker": "Said by the person named",
    "deed": "Tells what that person did",
    "name": "Names something",
    "item": "May be an item of the list",
    "novelty": "Says something new",
    "scatter": "A list spans sessions",
    "when": "Tells a time",
    "number": "Has a number",
    "opening": "Opens its session",
    "length": "Not very short",
    "pin": "Pinned",
    "importance": "Marked important",
    "turn": "Talk, not a note",
    "commit": "A commit, not a note",
    "asks": "Only asks",
    "assistant": "The assistant said it",
    "salience": "Feedback and use",
    "cues": "Made in a like setting",
}
# For a memory in no session, each of these only repeats another signal.
ECHOES = {"session_keyword": "keyword", "session_vector": "vector"}

FLAGS = {
    "pinned": "First in every brief",
    "captured": "A hook took it down",
    "superseded": "A later version has replaced it",
    "retracted": "Marked as wrong",
    "expired": "Its time to live is over",
    "future": "It is dated later, and does not hold yet",
    "in conflict": "Another finding gives its key another value",
    "foreign": "It came in someone's bundle",
    "model": "A language model wrote it",
    "excerpt": "A part of a longer memory",
    "outdated": "A later memory seems to change it",
    "changed": "Its code has changed since",
    "gone": "Its code is gone",
    "unmerged": "Its branch has not landed",
    "disputed": "Feedback says that it is wrong",
    "doubtful": "It rests on a withdrawn memory",
    "answered": "This question has an answer",
}

# These flags describe a memory's code. Shown alone, they would seem to describe the memory.
OF_ITS_CODE = ("changed", "gone")

KINDS = ("note", "rule", "decision", "gotcha", "fact", "preference", "procedure", "question")
RECORDED_KINDS = ("episode", "fix", "turn", "commit", "link")  # which nobody writes by hand

ORIGINS = {
    "user": "Written on purpose",
    "captured": "Captured by a hook",
    "imported": "Imported",
    "foreign": "From a bundle",
    "model": "Written by a model",
}

# The arguments that an error may name.
FIELDS = {
    **dict.fromkeys(("why", "note"), "the reason"),
    **dict.fromkeys(("id", "to"), "the name"),
    **dict.fromkeys(("before", "after", "offset"), "the page"),
    **{name: f"the {name}" for name in ("text", "kind", "key", "origin", "session", "limit")},
    "query": "the question",
    "about": "what it is about",
    "tags": "the list of tags",
    "facts": "the list of relations",
}

# How an agent came to be shown a memory, by the receipt's verb.
OCCASIONS = {
    "brief": "the brief",
    "recall": "a search",
    "show": "a look-up",
    "hook:rule": "a reminder of a rule",
    "hook:prompt": "a hint for the prompt",
    "hook:file": "a hint for a file",
    "hook:recovery": "a reminder after its context was cut",
    "hook:failure": "a hint for an error",
}

# The parts of an entity's card.
TOPICS = {
    "definition": "Definitions",
    "relations": "Relations",
    "notes": "Remembered",
    "importers": "Imported by",
    "latest": "Latest commits",
    "companions": "Changes with",
    "authors": "Authors",
}
# A file's card has only the first few rows of each part. These questions give the rest.
QUESTIONS = {
    "importers": "Which files import {}?",
    "companions": "Which files change together with {}?",
}

CONFIDENCE = {
    "likely": "The answer is likely here",
    "possible": "The answer may be here",
    "unlikely": "The answer is unlikely to be here",
}

OBJECTIVES = {
    "upsert": "A write reaches the graph",
    "hybrid": "A search ranks its hits",
    "context": "A recall answers",
}

# The colour of a state or a flag.
TONES = {
    **dict.fromkeys(("verified", "admitted", "done", "closed", "passed", "promoted"), "good"),
    **dict.fromkeys(("likely", "unchanged", "accepted", "confirmed"), "good"),
    **dict.fromkeys(("pinned", "active", "open", "held", "private"), "accent"),
    **dict.fromkeys(("outdated", "changed", "doubtful", "disputed", "unmerged"), "warn"),
    **dict.fromkeys(("superseded", "expired", "possible", "gap", "parked", "blocked"), "warn"),
    **dict.fromkeys(("future", "in conflict"), "warn"),
    **dict.fromkeys(("retracted", "gone", "tampered", "quarantined", "failed", "damaged"), "bad"),
}
