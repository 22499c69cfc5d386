"""Every number that ranking and confidence depend on. One set serves all projects.

docs/ranking.md says what each signal is, and `python -m bench.quality.fit` fits them.
"""

FITTED = {
    "keyword": 0.94,
    "vector": 1.24,
    "context": 2.45,
    "session_keyword": 1.46,
    "session_vector": 1.59,
    "exact": 2.05,
    "recent": 6.28,
    "date": 10.36,
    "speaker": 3.07,
    "turn": -4.0,
    "reply": 0.91,
    "asks": -0.42,
    "when": 2.26,
    "number": 0.8,
    "opening": 0.76,
    "length": 0.85,
    "assistant": -1.87,
}
# No public set has links, pins or importance, so these are chosen.
CHOSEN = {"traversal": 7.0, "pin": 1.0, "importance": 2.0}
WEIGHTS = FITTED | CHOSEN
RERANKER = 0.25  # for each unit of a cross-encoder's logit

CONFIDENCE = {
    "bias": -1.0,
    "mass": 1.0,
    "coverage": 1.0,
    "unseen_name": -1.0,
    "lead": 3.0,
    "far": -10.0,
}
CONFIDENCE_WITHOUT_VECTORS = {"bias": -1.0, "mass": 1.0, "coverage": 2.0, "unseen_name": -1.0}
LIKELY, UNLIKELY = 0.6, 0.05  # the chance that the answer is among the first ten
UNSEEN_NAME = 0.3  # a question with this much of its weight on names never stored is unlikely

# Steps that are not a term of the score, and can be switched off like one.
STEPS = ("spread", "event", "compound", "timeline", "outdated", "duplicates", "trim")
