"""The English wording that marks a sentence as a lasting instruction, or as one for this time."""

import re
from typing import NamedTuple

from graphlore.text.terms import terms


class Cue(NamedTuple):
    weight: int
    pattern: re.Pattern[str]
    directs: bool  # whether it tells the agent what to do; the other cues only add weight


def _cue(weight: int, *patterns: str, directs: bool = True) -> Cue:
    return Cue(weight, _any_of(*patterns), directs)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{each})" for each in patterns), re.IGNORECASE)


# Where an imperative can start.
CLAUSE = (
    r"(?:^|[,;:(—–] ?| - |\.\. ?"
    r"|\b(?:and|but|so|please|pl[sz]|also|just|no|nope|nah|ok|okay|yes|yeah|ugh|hey|btw|fyi|oh) )"
)
DONT = r"(?:don'?t|do not)"
_MODAL = r"(?:should|must|shall|ha(?:ve|s) to|needs? to|ought to)"
_NOT_AN_ORDER = (  # after "don't"
    r"(?!(?:worry|know|think|see|understand|get|mind|care|remember|recall|believe|bother|seem"
    r"|have|need|want|like|really|even|quite|you|we|stop|wait)\b)"
)
_PRESENT = r"(?!mind\b|been\b|seen\b|had\b|got\b|\w*[^e\W]ed\b|\w*[^su\W]s\b)\w"  # not a report
_HABITS = (
    "use|prefer|follow|keep|put|write|name|call|run|do(?! have| need| not)|deploy|release|ship"
    "|squash|rebase|commit|store|support|target|pin|avoid|stick|require"
)
# A plural with no article speaks of a kind of thing: "comments", unlike "the comments".
_A_KIND = (
    r"(?!(?:the|this|that|these|those|my|it|its|them|an?|all|any|some|other|more|both)\b)"
    r"(?:[a-z-]+ )?(?!changes|errors|issues|questions|\w*ings\b)[a-z-]{2,}[^su'\W]s\b"
)
_INSTRUCTIONS = r"(?:your memory|memory(?! \w)|(?:claude|agents|gemini)\.md)"

CUES = {
    # Each of these is enough by itself.
    "from now on": _cue(
        2,
        r"\bfrom (?:now|here) on",
        rf"{CLAUSE}(?:(?:going|moving) forward|in (?:the )?future,|next time|as a rule)\b",
        r"\bfor future reference|\b(?:whenever|(?:every|each|any) ?time) you\b",
    ),
    "always or never": _cue(
        2,
        rf"{CLAUSE}(?:always|never) {_PRESENT}",
        rf"\b(?:we|{_MODAL}|to|you) (?:always|never) {_PRESENT}",
        rf"\b(?:{DONT}|not|shouldn'?t) ever\b",
        r"\b(?:must not|mustn'?t|(?:not|never) allowed|is (?:forbidden|banned|off.limits))\b",
    ),
    "custom": _cue(
        2,
        rf"{CLAUSE}(?<!so )we (?:(?:only|just|usually|normally|generally|all) )?(?:{_HABITS}) ",
        rf"(?:{CLAUSE}|\bhere )(?<!so )we (?:{DONT}|no longer) {_NOT_AN_ORDER}\w",
        r"\b(?:this|our) (?:project|repo|repository|codebase|team) (?:only )?(?:uses|follows)\b",
        r"\b(?:our|the|house|team) (?:convention|policy|standard|style|rule)s? (?:is|are)\b",
        r"\bin (?:this|our) (?:project|repo|repository|codebase|team),? we\b",
        r"\b(?:we|the team)(?:'ve| have| has| had)? (?:all )?(?:agreed|decided|settled on)\b",
        r"^(?:new )?(?:rule|convention|policy):",
    ),
    "said before": _cue(
        2,
        r"\bI(?:'ve| have)? (?:already |just )?(?:told you|keep telling)|\bhow many times\b",
        rf"{CLAUSE}(?:stop|quit) (?!every|any|some|no|th)\w{{2,}}ing\b|\byou keep \w+ing\b",
    ),
    "this, not that": _cue(
        2,
        rf"{CLAUSE}(?:use|prefer) \S+(?: \S+){{0,4}},? (?:and )?(?:not|never) \S",
        r"(?:\bis|\bare|'s|\bbe) (?:just |called |named )?"
        r"(?!not\b)\S+(?: \S+)?(?:,|(?<=[`\"'])) not \S",
        rf"{CLAUSE}(?:I |we |I'd )?prefer \S+(?: \S+){{0,5}} (?:over|to|instead of|rather than) ",
    ),
    "write it down": _cue(
        2,
        rf"\b(?:add|save|put|write|note|record)\b[^.?]{{0,40}} (?:to|in|into) @?{_INSTRUCTIONS}",
        rf"{CLAUSE}(?:remember (?:to|this|we)|keep in mind)\b",
    ),
    # These need a second cue.
    "prohibition": _cue(
        1,
        rf"(?:{CLAUSE}|\b(?:you|let'?s) ){DONT} {_NOT_AN_ORDER}\w",
        rf"{CLAUSE}(?:avoid|let'?s not) \w",
        r"(?:^|\b(?:so|please|also),? )no (?!need|worries|problem|idea|wait|luck|thanks|that)"
        r"(?!(?:i|it|the|we|you)\b|\S+(?: \S+)? (?:is|are|was|were|has|have|\w+ed|found)\b)\w",
    ),
    "obligation": _cue(
        1,
        r"(?<!\bI )\b(?:should|must)(?:n'?t| not| only)? (?!have\b|I\b|we\b|work\b)\w",
        r"\b(?:ha(?:ve|s)|needs?) to (?:be|go|stay|match|follow)\b",
    ),
    "taste": _cue(
        1,
        rf"\b(?:I|we)(?: really)? (?:{DONT} (?:want|like)|hate|dislike|prefer)\b",
        r"\b(?:I|we)'d rather",
    ),
    "place": _cue(1, rf"^(?:all |new )?{_A_KIND} (?:go|live|belong) (?:in|under|to|into)\b"),
    "no need": _cue(1, rf"\b(?:we|you) {DONT} (?:need|have to|care)\b"),
    "choice": _cue(
        1,
        rf"(?:{CLAUSE}|\b(?:let'?s|(?:we|I)(?:'ll| will)) (?:just )?)"
        r"(?:(?:only )?use|keep|retain|stick (?:to|with)|go with|follow) \S",
    ),
    "purpose": _cue(
        1,
        r"\b(?:is|are|was|were)(?:n'?t| not)? (?:\w+ly )?"
        r"(?:meant|supposed|designed|intended|introduced|built) (?:to|for)\b",
        r"\b(?:on purpose|by design|intentional(?:ly)?|deliberate(?:ly)?)\b",
    ),
    "intent": _cue(
        1, r"\bthe (?:reason (?:I|we)|(?:whole )?(?:intent|purpose|point) (?:of|is|was))\b"
    ),
    "denial": _cue(
        1,
        r"\b(?:it|that|this)(?:'s| is) not (?:just|only|how|the way)\b",
        r"^(?:no|nope|actually), (?:it|that|they|the \w+) (?!was|still|does)\w{2,}s\b",
    ),
    "limit": _cue(1, r"\b(?:at least|at most|minimum|maximum|more than|under)(?: of)? \d"),
    # These only add weight.
    "contrast": _cue(1, r"\b(?:instead|rather than)\b|, not \w|\bnot just\b", directs=False),
    "every case": _cue(
        1,
        r"\b(?:everywhere|anywhere|any ?more|ever|always|never|by default|in general|generally)\b",
        r"\b(?:in|for|across) (?:this|our|the) (?:whole )?(?:project|repo\w*|codebase|app)\b",
        r"\b(?:every|any|no) (?!(?:one|other|need|more|longer)\b)\w+ (?:should|must|will|needs)\b",
        r"\b(?:directly|by hand|manually|unless|without asking)\b",
        directs=False,
    ),
    "a kind": _cue(
        1,
        rf"^(?:all |new )?{_A_KIND} (?:should|must|go|live|belong|have to|need to)\b",
        rf"(?:\b{DONT} \w+|\bavoid|(?:^|so |please )no) {_A_KIND}",
        rf"\b{DONT} use (?!(?:the|this|that|it|my|an?|these|those)\b)\S|{CLAUSE}only use\b",
        directs=False,
    ),
    "condition": _cue(
        1,
        r"(?:^|, )(?:if|when|whenever) (?!you\b|I\b|needed|required|possible|so\b|not\b)\w",
        directs=False,
    ),
    "reason": _cue(1, r"\b(?:because|since (?:we|it)|as it|otherwise)\b", directs=False),
}

# This is looked for in the whole prompt.
OBJECTION = _any_of(
    r"\A\W*(?:no+|nope|nah|wrong|stop|ugh|huh)\b(?! (?:need|worries|problem|idea|luck))",
    r"[.\n] ?no, ",
    r"\b(?:that|this)(?:'s| is| was) "
    r"(?:wrong|incorrect|not (?:right|correct|how|what)|a (?:mistake|blunder))",
    r"\bwhy (?:did|are|would|do) you\b|\byou (?:shouldn'?t|should not) have\b|\bI (?:said|asked)\b",
)

THIS_TIME = _any_of(
    rf"\b{DONT} (?:commit|push|merge|implement|code|\w+ anything)(?: it| this)?(?:\W*$|,)",
    r"\bnever ?mind\b|\buntil (?:this|tomorrow|then)\b|\b(?:at least|just|only) until\b",
    r"\b(?:for|right|just|not) now\b|\b(?:this|one) (?:time|once)\b|\bjust once\b|\byet\b",
    r"\b(?:today|tonight|temporarily|for the (?:moment|time being)|at (?:this point|the moment))\b",
    r"\b(?:for|in|on|with) this (?:one|task|pr|commit|change|fix|session|run|case|ticket|branch)\b",
)
QUESTION = _any_of(
    r"\?\W*$",
    r"^(?:(?:so|and|but|also|or),? )?(?:why|how(?! many times)|what|which|(?:should|shall|can|could"
    r"|do|did|would) (?:we|I)|is (?:it|there|this|that)|does)\b",
)
ORDER = _any_of(
    rf"^(?:(?:and|but|also|please|important|note),?:? )*"
    rf"(?:always|never|{DONT}|use|avoid|only|stop)\b",
    rf"\byou (?:{_MODAL}|always|never)\b|\bwe (?:always|never|only)\b|\bfrom now on\b",
    _INSTRUCTIONS,
)
DOUBT = _any_of(r"\b(?:may ?be|perhaps|probably|might|not sure|wonder(?:ing)?|what if)\b")
SCOPE = _any_of(
    r"\b(?:in|for|when|(?<!now )on|under) (?!(?:this|our) (?:project|repo|repository|codebase)\b)"
)

# In the agent's answer.
TAKES_BACK = _any_of(
    r"\b(?:revert(?:ed|ing)|und(?:id|one|oing)|roll(?:ed|ing) back|uninstall(?:ed|ing))\b",
    r"\b(?:my (?:mistake|bad|apologies)|I apologi[sz]e|sorry|I should(?:n'?t| not)? have)\b",
    r"\A\W*(?:you(?:'re| are) (?:\w+ )?right|understood|noted)\b",
    r"\A.{0,40}\b(?:removed|replaced|switched|swapped)\b",
)
PROPOSES = _any_of(
    r"\b(?:recommend|suggest|propose|I(?:'d|'ll| would| will)|let's|you (?:can|could|should)"
    r"|we (?:can|could|should)|use|using|install(?:ed)?|add(?:ed)?|try|go with)\b"
)

# What rules are phrased with, whatever they are about.
WORDING = frozenset(
    terms(
        """always never again stop avoid please use using prefer instead rather want like need keep
        make sure ensure let ok okay yes nope now going forward future time told said remember
        project repo repository codebase code file thing way one anymore user rule get go add run"""
    )
)
