"""Read relations from plain statements, such as "Billing depends on Redis".

A wrong relation costs more than a missing one. So both ends must be names that stand right beside
the verb, and a sentence that denies, asks, plans, supposes or looks back yields nothing.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from graphlore.text.names.entities import Entity
from graphlore.text.names.prose import MAX_CHARS_READ, Word, prose_sentences, words_of
from graphlore.text.stopwords import STOP_WORDS

MAX_RELATIONS = 32  # of one text


class Relation(NamedTuple):
    source: Entity
    name: str
    target: Entity


_BE = "(?:is|are) (?:(?:now|also|still|only|always|already|currently|directly) ){0,2}"
_BEEN = "(?:is|are|was|were|has been|have been) (?:now )?"
# Each relation, with how it is said from its source, and how from its target.
_WORDINGS = {
    "depends on": (
        f"depends (?:up)?on|relies (?:up)?on|requires|{_BE}(?:dependent on|built on(?: top of)?)",
        f"{_BE}(?:required|needed) by",
    ),
    "uses": (f"uses|makes use of|{_BE}using", f"{_BE}used (?:by|in)"),
    "calls": ("calls(?: into)?|invokes", f"{_BE}(?:called|invoked) (?:by|from|in)"),
    "runs on": (f"runs on|{_BE}(?:hosted (?:on|in)|deployed on|running on)", "hosts"),
    "stores in": (
        rf"(?:stores|persists) (?:[a-z-]+ ){{1,3}}?in|{_BE}(?:stored|persisted) in",
        None,
    ),
    "owned by": (f"{_BE}(?:owned|maintained) by", "owns|maintains"),
    "leads": ("leads", f"{_BE}led by"),
    "replaced with": (
        f"{_BEEN}(?:replaced (?:with|by)|superseded by)",
        "replaces|replaced|has replaced|supersedes",
    ),
}
# How a relation reads from its target.
INVERSES = {
    "depends on": "needed by",
    "uses": "used by",
    "calls": "called by",
    "runs on": "hosts",
    "owned by": "owns",
    "leads": "led by",
    "replaced with": "replaces",
}

# These patterns read a sentence's outline: its words in lower case, each followed by a space,
# with each name as `§` and its place.
_ADVERBS = (
    "(?:(?:now|also|still|only|always|already|directly|currently|then|just|simply|internally|itself"
    "|actually|correctly|explicitly|unconditionally|in turn) ){0,2}"
)
_VERBS = [
    (
        re.compile(rf"{_ADVERBS}(?:{said}) "),
        name,
        back,
    )
    for name, wordings in _WORDINGS.items()
    for back, said in enumerate(wordings)
    if said
]
_SORT = (
    "(?:(?:function|method|class|command|module|package|crate|library|script|hook|helper|component"
    "|service|tool|job|file|table|database|cluster|framework|endpoint|handler|trait|type"
    "|test|mock|cache|queue|bucket|server|api|property|field"
    "|flag|variant|struct|column|interface|workflow|route|page|call|check|parser|macro|constant"
    "|variable|gem|plugin|client|provider|app|application|model|controller|action|role|directory"
    "|constructor|enum|subcommand|binary|project) )?"
)
_NAME = rf"(?:(?:the|our) (?:(?:new|existing|shared|built-in|standard) )?)?§(\d+) {_SORT}"
_SUBJECT = re.compile(_NAME)
# After one of these, a name is only part of the subject, or is in a clause that asserts nothing.
_BEFORE_NO_SUBJECT = re.compile(
    r"(?:\b(?:of|in|from|on|for|to|at|by|with|into|under|inside|via|like|or|when|whenever|where|that"
    r"|before|after|without|every|each|any|all|a|an|old|\w+ing)|§\d+(?: and)?|[/+\"“']|['’]s) \Z"
)
_OBJECT = re.compile(rf"(?:an? )?{_NAME}(?:\d[\d.]* )?")
_ENDS_AN_OBJECT = re.compile(
    r"\Z|[.,;:!(—)] |- |(?:and|but|for|to|as|in|on|with|via|through|when|which|so|because|since|at"
    r"|from|under|instead|rather|now|too|before|after|then|\w+ly|by|only|first|here|inside"
    r"|within|during|without|while|where|like|under|over|if|behind|again|anyway|throughout) "
)
_NEXT_OBJECT = re.compile(r"(?:, )?and |, ")
_NEXT_VERB = re.compile(r"(?:, )?(?:and|but) |, ")
# "`Sidebar` (replaced by `Strip`)" and "`Sidebar`, which uses …" need not open the sentence.
_ASIDE = re.compile(rf"{_NAME}(?:\( (?=\w+ed (?:by|from|with) )|, which )")
_ANOTHER_NAME_BEFORE = re.compile(r"(?:\b(?:of|in|from|on|for|to|at|and)|§\d+|[/,+]|['’]s) \Z")

_OLD, _NEW = (rf"(?:an? )?(?:the |our )?§(?P<{end}>\d+) {_SORT}" for end in ("old", "new"))
_OPENING = r"(?:^(?:\d+ \. |[-•] )?|[:;—] )"
_THIS_CHANGE = r"\bthis (?:(?:commit|patch|change|§\d+) )?(?:also )?"
_DONE = rf"(?:{_OPENING}|\b(?:we|i) (?:have )?|\b(?:i|we)'ve )"
_USES_OF = "(?:(?:all |the |remaining ){0,2}(?:uses?|usages?) of |calls to )?"


def _replacements(opening: str, ending: str) -> list[re.Pattern[str]]:
    """Patterns for "replaced A with B" and "switched from A to B", with the verbs' ending."""
    return [
        re.compile(rf"{opening}replac{ending} {_USES_OF}{_OLD}(?:with|by) {_NEW}"),
        re.compile(rf"{opening}(?:switch|migrat)(?:{ending}|\b) from {_OLD}to {_NEW}"),
    ]


_REPLACED = [*_replacements(_DONE, "ed"), *_replacements(_THIS_CHANGE, "es")]
# A commit's "Replace A with B" tells what it did. Anywhere else those words only ask for it.
_REPLACE = [
    *_replacements(_OPENING, "e"),
    re.compile(rf"{_OPENING}use {_NEW}(?:instead of|in place of) {_OLD}"),
]
_EXPRESSION = re.compile(r"[|;=]|&&|\.\.[^.)]|\)\.")  # a piece of code, which names nothing
_NO_NAMES = STOP_WORDS | {"self", "true", "false", "none", "null", "nil"}

_CUE = re.compile(
    r"\b(?:depend(?:s|ent)|relies|require[sd]|needed by|built on|use[sd]|using|use of|calls|called"
    r"|invoke[sd]|runs|running on|hosts|hosted|deployed|store[sd]|persist(?:s|ed)|owns|owned"
    r"|maintain(?:s|ed)|leads|led|[Rr]eplace[sd]?|supersede[sd]|(?:[Ss]witch|[Mm]igrat)\w{0,2} from"
    r"|instead of|in place of)\b"
)
# One of these puts the whole sentence in doubt.
_DOUBT = re.compile(
    r"\?|~~|\[ \]|^\W*without\b|\b(?:(?:true|false) that|false\W*$|not true|untrue|wrong"
    r"|wrongly|myth|incorrect|incorrectly"
    r"|mistakenly|denies|denied|doubt|anymore|longer|if|unless|whether|once|until|suppose|assume"
    r"|assuming|imagine|maybe|perhaps|probably|possibly|likely|apparently|seems?|think|thought|guess"
    r"|believe|claim(?:s|ed)?|says?|said|wonder|plan(?:s|ned|ning)?|propos(?:e|es|ed|al)|idea"
    r"|alternative(?:ly)?|goal|todo|hope|going to|let['’]?s|please|consider|suggest(?:ed|ion)?"
    r"|eventually|soon|tomorrow|future|next \w+|previously|formerly|originally|rejected"
    r"|revert\w*)\b",
    re.IGNORECASE,
)
# One of these puts in doubt its own clause and those after it: "A uses B, so we should…".
_DOUBT_FROM_HERE = re.compile(
    r"n['’]t\b|['’](?:ll|d)\b|\b(?:not|no|never|neither|nor|none|nothing|nobody|cannot|will|would"
    r"|shall|should|could|can|may|might|must|needs? to|let me|option|wants?|ensure|make sure"
    r"|expected|example|e\.g|verify|so that)\b",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"[,;] | [—(]| (?:but|so|which|because|since|to) ")
_CODE = re.compile(r"`[^`]++`")


def relations_in(
    text: str, known: Collection[str] = (), is_a_commit: bool = False
) -> list[Relation]:
    """The relations that a text states. `known` has the keys of names in any letter case."""
    if not _CUE.search(text, 0, MAX_CHARS_READ):
        return []
    replacements = [*_REPLACED, *_REPLACE] if is_a_commit else _REPLACED
    found: list[Relation] = []
    under_a_plan = False
    for sentence in prose_sentences(text):
        asserted = _asserted(sentence)
        is_an_item = sentence[0] in "-*•" or sentence[0].isdigit()
        if not is_an_item:  # a list is as unsure as the line that introduces it
            under_a_plan = asserted != sentence and sentence.rstrip("*").endswith(":")
        if not under_a_plan and _CUE.search(asserted):
            found += _Sentence.of(words_of(asserted, known)).relations(replacements)
    return list(dict.fromkeys(filter(_joins_two_names, found)))[:MAX_RELATIONS]


def _joins_two_names(relation: Relation) -> bool:
    keys = {relation.source.key, relation.target.key}
    return len(keys) == 2 and _NO_NAMES.isdisjoint(keys) and not any(map(_EXPRESSION.search, keys))


def _asserted(sentence: str) -> str:
    """As much of the sentence, from its start, as is stated as a fact."""
    prose = _CODE.sub(lambda code: "_" * len(code[0]), sentence)
    if _DOUBT.search(prose):
        return ""
    if doubt := _DOUBT_FROM_HERE.search(prose):
        breaks = [each.start() for each in _CLAUSE_BREAK.finditer(prose, 0, doubt.end())]
        return sentence[: max(breaks, default=0)]
    return sentence


@dataclass(frozen=True)
class _Sentence:
    _names: dict[str, Entity]  # by place
    _outline: str

    @classmethod
    def of(cls, words: list[Word]) -> "_Sentence":
        outline = "".join(
            f"§{n} " if word.entity else f"{word.text.lower().replace('§', '_')} "
            for n, word in enumerate(words)
        )
        return cls({str(n): word.entity for n, word in enumerate(words) if word.entity}, outline)

    def relations(self, replacements: list[re.Pattern[str]]) -> Iterator[Relation]:
        for subject in _SUBJECT.finditer(self._outline):
            if not _BEFORE_NO_SUBJECT.search(self._outline[: subject.start()][-30:]):
                yield from self._said_of(self._names[subject[1]], subject.end())
        for subject in _ASIDE.finditer(self._outline):
            start, rest = self._outline[: subject.start()], self._outline[subject.end() :]
            if not _ANOTHER_NAME_BEFORE.search(start[-8:]):  # then either may be meant
                aside = _Sentence(self._names, f"is {rest}" if subject[0][-2] == "(" else rest)
                yield from aside._said_of(self._names[subject[1]], 0)
        for match in (m for pattern in replacements for m in pattern.finditer(self._outline)):
            if _ENDS_AN_OBJECT.match(self._outline, match.end()):
                old, new = self._names[match["old"]], self._names[match["new"]]
                yield Relation(old, "replaced with", new)

    def _said_of(self, subject: Entity, place: int) -> Iterator[Relation]:
        """Read verbs and their objects from `place` on, for as long as they follow each other."""
        while verb := self._verb_at(place):
            place, name, is_backwards = verb
            objects, place = self._objects_at(place)
            if name == "replaced with" and self._outline.startswith(("with ", "by "), place):
                return  # "A replaces B with C": A only does the replacing
            for other in objects:
                source, target = (other, subject) if is_backwards else (subject, other)
                if name == "leads" and source.kind == "concept" and source.name.istitle():
                    source = replace(source, kind="person")
                yield Relation(source, name, target)
            if len(objects) == 1 and self._outline.startswith(", which ", place):
                subject, place = objects[0], place + len(", which ")
            elif objects and (joint := _NEXT_VERB.match(self._outline, place)):
                place = joint.end()
            else:
                return

    def _verb_at(self, place: int) -> tuple[int, str, bool] | None:
        for pattern, name, is_backwards in _VERBS:
            if match := pattern.match(self._outline, place):
                return match.end(), name, bool(is_backwards)
        return None

    def _objects_at(self, place: int) -> tuple[list[Entity], int]:
        """The names listed here, and where they end. `Redis's client` and `Redis keys` are none."""
        objects, end = [], place
        while match := _OBJECT.match(self._outline, place):
            if not _ENDS_AN_OBJECT.match(self._outline, match.end()):
                break
            objects.append(self._names[match[1]])
            end = match.end()
            if not (joint := _NEXT_OBJECT.match(self._outline, end)):
                break
            place = joint.end()
        return objects, end
