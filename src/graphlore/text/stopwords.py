"""English function and question words."""

# Left out on purpose: "may" (a month), and "except", "mine", "own" and "even", whose stems are
# also those of "exception", "mining", "owned" and "evening".
_WORDS = """
    a an the this that these those some any each every either neither both all such other another
    i me my myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    anyone anything someone something
    what which who whom whose when where why how whether
    am is are was were be been being have has had having do does did doing
    can cannot could shall should will would might must
    and or but nor so if then than because as while although though
    about above after against among at before below between by during for from in into of on onto
    over through to toward towards under until upon with within without
    no not also just only too very there here ever many much more most
"""

STOP_WORDS = frozenset(_WORDS.split())
