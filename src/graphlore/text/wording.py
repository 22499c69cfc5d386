"""The English words by which a statement of fact is read: see `revisions`."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# Words that say nothing about what a statement concerns.
FILLER = _words(
    """a an the we our us its their and do does did has have had been be being will must should
    shall can still just always currently actually only all each every about around roughly
    approximately exactly please again back over finally recently officially already any"""
)
PREPOSITIONS = _words("in on at to from for with by of after before per as into via within under")
ANNOUNCERS = _words("update decision note correction fyi reminder fact important change edit")
COPULAS = _words("is are am be")
AUXILIARIES = _words("do does will must should shall can")
NEGATIONS = _words("not no never")
CHANGE_MARKERS = _words("now anymore nowadays henceforth instead")

# A clause with one of these is a guess, a plan, an addition, or about something it does not name.
NO_CLAIM = _words(
    """if unless whether maybe perhaps might may could would probably possibly sometimes consider
    considering want wants propose proposed suggest suggested suggests think thinks hope said says
    also too another additionally previously formerly originally he she they you your there"""
)
VAGUE_SUBJECTS = _words("it this that these those here what which who how why where when some one")
PAST = _words("was were had did took ran got went made saw found gave came spent sent wrote broke")

# Where a fact holds. Two of these are two cases of a fact, not two values.
SCOPES = _words(
    """development dev staging production prod qa sandbox local locally ci
    linux windows macos mac ios android"""
)

# Verbs whose subject has one object at a time. Those in a line mean the same.
RELATIONS = {
    verb: line.split()[0]
    for line in (
        "is are am be equals defaults default set configured pinned called named scheduled due",
        "located live lives reside resides run runs hosted deployed stored kept based served held",
        "work works employed",
        "use uses",
    )
    for verb in line.split()
}
SINGLE_VALUED = _words(
    """listen listens report reports point points start starts end ends expire expires
    hashed encrypted signed compressed encoded formatted written built licensed owned led managed
    maintained assigned handled powered backed married"""
)
MANY_VALUED = _words(
    """support supports depend depends like likes love loves enjoy enjoys know knows include
    includes contain contains affect affects accept accepts import imports call calls speak speaks
    close closes fix fixes add adds mention mentions offer offers provide provides fail fails"""
)
# Verbs that add little to the number that follows them.
MEASURING = _words(
    """has have take takes last lasts hold holds allow allows need needs require requires
    cost costs get gets"""
)
# Verbs whose object has one subject at a time.
ROLES = _words("owns leads manages maintains heads chairs")

CHANGING = _words(
    """switched moved migrated changed raised lowered increased decreased reduced bumped upgraded
    downgraded updated renamed extended shortened cut rescheduled postponed relocated set"""
)
DROPPING = _words("dropped removed replaced retired abandoned ditched stopped quit")

# Nouns that name a choice, so that any word may be their value: "the default branch is main".
ATTRIBUTES = _words(
    """default favourite favorite preferred primary current name level format mode branch theme
    language provider owner lead manager policy strategy algorithm colour color engine region"""
)
QUALITIES = _words(
    """slow fast flaky good bad great fine big small large old new wrong right broken ready hard
    easy stable unstable simple complex important empty safe unsafe busy nice long short clean"""
)

# A state and its opposite are one word, said and denied.
STATES = {
    word: (said, word == denied)
    for said, denied in (
        pair.split("/")
        for pair in _words(
            """enabled/disabled allowed/forbidden public/private required/optional true/false
            open/closed active/inactive supported/unsupported available/unavailable
            healthy/unhealthy locked/unlocked online/offline visible/hidden"""
        )
    )
    for word in (said, denied)
} | {"mandatory": ("required", False), "permitted": ("allowed", False)}

NUMBERS = {
    word: value
    for value, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    )
} | {"twice": 2, "eleven": 11, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30}

# Each unit's dimension and size.
UNITS = {
    unit: (dimension, size)
    for units, dimension, size in (
        ("ms millisecond milliseconds", "duration", 0.001),
        ("s sec secs second seconds", "duration", 1),
        ("min mins minute minutes", "duration", 60),
        ("h hr hrs hour hours", "duration", 3600),
        ("d day days", "duration", 86400),
        ("week weeks", "duration", 7 * 86400),
        ("month months", "duration", 30 * 86400),
        ("year years", "duration", 360 * 86400),
        ("byte bytes", "size", 1),
        ("kb kib", "size", 2**10),
        ("mb mib", "size", 2**20),
        ("gb gib", "size", 2**30),
        ("tb tib", "size", 2**40),
        ("% percent", "share", 1),
        ("$ usd dollar dollars", "dollars", 1),
        ("€ eur euro euros", "euros", 1),
        ("£ gbp", "pounds", 1),
        ("k", "number", 1000),
    )
    for unit in units.split()
}
CALENDAR = {
    word: kind
    for kind, listed in {
        "weekday": "monday tuesday wednesday thursday friday saturday sunday",
        "date": "january february march april june july august september october november december",
        "frequency": "hourly daily weekly biweekly monthly quarterly yearly",
    }.items()
    for word in listed.split()
}
