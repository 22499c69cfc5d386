"""English words that are often capitalised, or stand before a noun, without being a name."""

from graphlore.text.stopwords import STOP_WORDS


def word_set(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


# What opens a sentence or a heading, and never belongs to the name after it.
OPENERS = STOP_WORDS | word_set("""
    actually add adjust again ago allow already always apply ask assume avoid based born bump call
    change check choose clean click configure consider convert create currently define delete deploy
    despite disable document done drop due enable ensure even eventually every everyone everything
    except expose extract finally find first fix follow following get give given go handle hello
    hence hey hi however implement import improve include initially install instead introduce keep
    last later let like likewise look make maybe meanwhile merge migrate move need never next nobody
    none note nothing now ok okay once one originally otherwise pass per perhaps pin please plus
    prefer prevent previously put read recently refactor remember remove rename replace restart
    return revert rewrite run second see set several show similarly since skip sometimes soon split
    start still stop support switch take tell thank thanks therefore thus today tomorrow try two
    unless unlike update upgrade use using usually verify via wait well whenever whereas write yes
    yesterday yet
""")
# What describes a thing without telling which one it is.
VAGUE = word_set("""
    actual additional appropriate bad basic best better big broken central common complete correct
    corresponding current default different empty entire existing external extra fake final full
    given good important individual initial internal large latest left local main mock multiple
    necessary new normal old older original own particular possible previous primary proper real
    relevant remaining remote required respective right running same separate simple single small
    specific standard target temporary three top underlying usual various whole wrong
""")
# The nouns of headings and labels.
_LABELS = word_set("""
    action alternative analysis answer approach argument author background behavior behaviour
    benefit branch bug build case cause class client code command comment commit con config
    configuration consequence content context coverage critical data date decision dependency
    description design detail doc documentation error example expected failure feature field file
    finding flag flow format function goal gotcha guide helper high hook idea impact implementation
    info input issue item key level line list log logic low medium message method minor mode model
    module name option output overview page part patch path pattern people phase plan point priority
    pro problem process project proposal question reason recommendation reference release report
    request requirement response result review risk root rule scope script section server service
    session setting setup solution source state status step structure suggestion summary system
    table task team test thing time tip title todo tool total type usage user validation value
    verification version view warning way work
    accept activity advanced agent anonymous architecture article assessment badge block blocked
    bonus button cancel card category changelog chart checklist choice completion component
    conclusion consistent constraint copy criteria custom deprecate detection developer development
    diagram direct discussion download draft edit engineering entry environment filter general
    generate group guideline history home icon image improvement index insight installation
    instruction interface introduction label layout license limitation link menu migration milestone
    navigation notice objective operation parallel parameter parser pending performance policy
    prerequisite preview principle procedure progress prompt propose publish purpose quick rationale
    reject resource retry role round save schema shell skill stat statistic strategy style supersede
    tab template testing trigger troubleshooting tutorial utility variable win workflow working
    monday tuesday wednesday thursday friday saturday sunday january february march april may june
    july august september october november december jan feb mar apr jun jul aug sep oct nov dec
    true false null mr mrs ms dr
""")
_COMMON = OPENERS | VAGUE | _LABELS


def is_opener(word: str) -> bool:
    return not OPENERS.isdisjoint(_stems(word))


def is_common(word: str) -> bool:
    return not _COMMON.isdisjoint(_stems(word))


def _stems(word: str) -> list[str]:
    """The word in lower case, and what it would be without a regular ending."""
    word = word.lower().replace("’", "'").partition("'")[0]
    stems = [word]
    for ending in ("s", "es", "ed", "ing", "ies", "ied"):
        if len(stem := word.removesuffix(ending)) > 2 and stem != word:
            is_doubled = stem[-1] == stem[-2]
            stems += [stem, stem[:-1] if is_doubled else f"{stem}e"] if ending != "s" else [stem]
            stems += [f"{stem}y"] if ending in ("ies", "ied") else []
    return stems
