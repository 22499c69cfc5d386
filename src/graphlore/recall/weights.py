"""Every number that ranking and confidence depend on. One set serves all projects.

docs/ranking.md says what each signal is, and docs/benchmarks.md how they are fitted.
"""

FITTED = {
    "keyword": 0.94,
    "vector": 1.24,
    "context": 2.44,
    "session_keyword": 1.46,
    "session_vector": 1.59,
    "exact": 2.05,
    "recent": 6.28,
    "date": 10.43,
    "speaker": 3.06,
    "deed": 0.56,
    "name": 0.56,
    "item": 1.35,
    "novelty": 2.81,
    "scatter": -0.84,
    "reply": 0.89,
    "asks": -0.43,
    "when": 2.27,
    "number": 0.79,
    "opening": 0.78,
    "length": 0.85,
    "assistant": -1.82,
}
# No public set has links, pins, importance or a mix of kinds, so these are chosen.
CHOSEN = {"turn": -4.0, "commit": -2.0, "traversal": 7.0, "pin": 1.0, "importance": 2.0}
WEIGHTS = FITTED | CHOSEN
CHAIN_SHARE = 0.3  # of a hit's odds, passed to a note about a name that only the two mention
CHAIN_RARITY = 1.0  # the share falls by this power of the number of other memories that mention it
RERANKER = 0.5  # for each unit of a cross-encoder's logit

CONFIDENCE = {
    "bias": -7.1,
    "mass": 5.98,
    "coverage": 1.43,
    "unseen_name": -3.26,
    "lead": 3.39,
    "far": -17.59,
}
CONFIDENCE_WITHOUT_VECTORS = {
    "bias": -4.42,
    "mass": 3.6,
    "coverage": 2.99,
    "unseen_name": -3.41,
}
LIKELY, UNLIKELY = 0.6, 0.04  # the chance that the answer is among the first ten
LIKELY_MASS = 0.96  # and the share of the odds that those ten must hold, or the reply may miss it
# A long text is never matched word for word, so its chance runs low. Its hits must stand out more.
LIKELY_FOR_A_TEXT, LIKELY_MASS_FOR_A_TEXT = 0.4, 0.985
UNLIKELY_WITH_NO_WORD = 0.15  # when no hit shares one with the question
UNSEEN_NAME = 0.3  # a question with this much of its weight on names never stored is unlikely

# Which sentence of a hit holds the answer: the terms of a softmax.
SENTENCE = {
    "match": 2.4,
    "substance": 1.2,
    "first_person": 0.35,
    "second_person": -0.65,
    "name": 0.6,
    "wanted_time": 0.85,
    "wanted_amount": 1.0,
    "opens_a_note": 1.5,
}
# Which hit holds the answer. Session signals count for less, since they lift every turn alike.
IN_A_REPLY = {"session_keyword": -0.3, "session_vector": -0.3, "assistant": 1.5}
TEMPERATURE = 1.2
CHANCE_A_CHARACTER = 1e-4  # the least chance per character for a sentence to be shown

# Steps that are not a term of the score, and can be switched off like one.
STEPS = ("notes", "spread", "event", "compound", "timeline", "outdated", "duplicates", "trim")
