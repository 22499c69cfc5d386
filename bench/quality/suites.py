"""Generated questions with one right answer. Each suite says for each question if it was given."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

from bench.common import write_json_lines

START = datetime(2024, 1, 1, tzinfo=UTC)
TOPICS = ["cache", "queue", "search", "billing", "upload", "session", "report", "export"]


def _names(random, count):
    names = {}
    while len(names) < count:
        syllables = (random.choice("bdfgklmnprtvz") + random.choice("aiou") for _ in range(3))
        names["".join(syllables) + "x"] = None
    return list(names)


def _load(memory, folder, memories):
    result = memory.import_(write_json_lines(folder / "suite.jsonl", memories))
    assert result["imported"] == len(memories), result


def _day(number):
    return (START + timedelta(days=number)).isoformat()


def _refs(memory, query, **arguments):
    return [hit["ref"] for hit in memory.recall(query, **arguments)["hits"]]


def versions(memory, random, folder):
    """Facts with four versions each, written out of order, asked at each time and in words."""
    services, memories = _names(random, 4), []
    for service in services:
        for version, port in enumerate(random.sample(range(2000, 9000), 4)):
            text = f"The {service} service listens on port {port}."
            fact = {
                "key": f"{service}-port",
                "at": _day(91 * version),
                "ref": f"{service}{version}",
            }
            memories.append({"text": text, **fact})
    random.shuffle(memories)
    _load(memory, folder, memories)
    checks = []
    for service in services:
        asked = f"Which port does the {service} service listen on"
        for version, month in enumerate(["February", "May", "August", "November"]):
            then = _refs(memory, f"{asked}?", as_of=_day(91 * version + 45))
            checks.append(
                [ref for ref in then if service in ref] == then[:1] == [f"{service}{version}"]
            )
            checks.append(_refs(memory, f"{asked} in {month} 2024?")[0] == f"{service}{version}")
    return checks


def locations(memory, random, folder):
    """Where a symbol is defined, among symbols that are made of the same words."""
    verbs, nouns = ["parse", "load", "check", "build", "merge"], TOPICS
    symbols = [f"{verb}_{a}_{b}" for verb in verbs for a in nouns for b in nouns if a != b]
    places = {
        s: f"src/{random.choice(nouns)}/{random.choice(verbs)}.py:{random.randint(1, 900)}"
        for s in symbols
    }
    _load(
        memory, folder, [{"text": f"`{s}` is defined in {place}."} for s, place in places.items()]
    )

    def is_located(symbol):
        first = memory.recall(f"Where is {symbol} defined?", format="text").splitlines()[1]
        return symbol in first and places[symbol] in first

    return [is_located(symbol) for symbol in random.sample(symbols, 15)]


def chains(memory, random, folder):
    """The memory three links away, among many that answer the question's words as well."""
    names = _names(random, 80)
    owner = "The {} store is owned by the {} team."
    _load(
        memory,
        folder,
        [{"text": owner.format(n, random.choice(TOPICS)), "about": [n], "ref": n} for n in names],
    )
    paths = [names[start : start + 4] for start in range(0, 24, 4)]
    for path in paths:
        for source, target in pairwise(path):
            memory.link(source, random.choice(["depends-on", "calls", "reads-from"]), target)
        memory.link(path[1], "depends-on", names.pop())  # a dead end
    asked = "Which team owns the store that {} ultimately depends on?"
    return [path[-1] in _refs(memory, asked.format(path[0])) for path in paths]


def buried(memory, random, folder):
    """Decisions under 1,000 later turns that chatter about the same things."""
    tools, topics = _names(random, 4), random.sample(TOPICS, 4)
    memories = [
        {
            "text": f"We chose {tool} for the {topic} layer because it survives restarts.",
            "kind": "decision",
            "ref": topic,
            "at": _day(0),
        }
        for tool, topic in zip(tools, topics, strict=True)
    ]
    chatter = [
        "Can you look at the {} layer next?",
        "I ran the {} tests and they pass.",
        "What did we choose for the {} timeout?",
        "The {} layer has a typo in its log line; I fixed it yesterday.",
        "Let me read the {} code first.",
    ]
    for number in range(1000):
        turn = {"kind": "turn", "session": f"s{number // 25}", "at": _day(1 + number // 25)}
        text = random.choice(chatter).format(random.choice(TOPICS))
        memories.append({"text": text, "speaker": ("user", "assistant")[number % 2], **turn})
    _load(memory, folder, memories)
    questions = ["What did we choose for the {} layer?", "Why did we pick our {} technology?"]
    return [_refs(memory, q.format(topic))[0] == topic for topic in topics for q in questions]


SUITES = {suite.__name__: suite for suite in (versions, locations, chains, buried)}
