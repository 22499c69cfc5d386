"""Patterns for the ways in which files, languages and sentences give a name its value."""

# Any quote, escaped or not
Q = "[\"'`\x01\x02]"
_CLOSE = rf"{Q}?[\])*]{{0,2}}"
# Unseal Key 1, Password (prod), the password for the admin account
_WHOSE = (
    r"(?: \d| [(\[][^()\n]{1,30}[)\]]"
    r"|(?: is generated)? (?:for|of|on)(?: [^\s=]{0,40}[^\s=:,.;]){1,4}?)"
)
# password: str = …
_TYPE = r"(?:\??: ?&?(?:'static )?[A-Za-z][\w.\[\]<>|? ]{0,30}?| string|\[\d*\])"
# What may stand between a name and its value. The first that fits is taken.
_LINKS = {
    # name: DB_PASSWORD, then value: …; or Terraform's variable and its default
    "pair": rf"(?:{Q}|</\w+>|{Q}?:(?: ?\{{)?)?"
    rf"(?:[\s,]|#[^\n]*|--type \w+|{Q}Type{Q}: ?{Q}\w+{Q})*+(?:--|<|{Q})?"
    r"(?:Parameter)?(?:[Vv]alue|string(?=>))"
    rf"{Q}?(?:[ \t]*[:=>]|(?<=--value) )[ \t]*|{Q}\s*\{{[^{{}}]{{0,160}}?\bdefault\s*=[ \t]*",
    # <password>…</password>
    "element": rf"(?:{Q}|(?: \w+={Q}[^<>]{{0,80}}{Q}))?>"
    r"\s*(?:<!\[CDATA\[)?(?=[^<>]+(?:</|\]\]>))",
    # ${PASSWORD:-…}, env.PASSWORD || "…", password == "…"
    "default": rf":-|{_CLOSE}[ \t]*(?:\|\|=?|\?\?=?|\?:|or|[=!]==?)[ \t]*(?={Q})",
    "equals": rf"{_CLOSE}{_TYPE}?[ \t]*(?:=>|[:?]?=(?!=)|<-(?= ))\**[ \t]*",
    "colon": rf"{_CLOSE}{_WHOSE}?\**[ \t]*(?::(?!:)|：|->(?= )|→)(?:\*\*|__)?[ \t]*",
    # getenv("PASSWORD", "…"), setPassword("…")
    "argument": rf"(?:{Q}\]?(?:, ?(?:default=|fallback=)?|\)\.|\)\.\w+\()|\((?:\w+: )?)(?={Q})",
    "cell": rf"{_CLOSE}[ \t]+\|[ \t]+",
    "prose": rf"{_CLOSE}{_WHOSE}? (?:(?:is|was|has been|will be)(?: now| still)?"
    r"(?: (?:set|changed|reset|rotated) to)?|to|[-–—]):? |'s (?=\S*\d)",
    # --password …, ENV PASSWORD …, PASSWORD '…'
    "space": rf"{Q}?(?:[ \t]+(?:<<< *)?|[\r\n]+ *- (?!-))",
}
LINK = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _LINKS.items())

# The forms of a value. A wrapper, such as SecretStr(, may stand before a quoted one.
_WRAPPER = (
    r"(?:[\w.:]*(?:Secret(?:Str|String)|String::from|Some|\[\]byte|Buffer\.from"
    r"|crypt|PASSWORD)\(|Field\((?:default=)?|&\w+ +|!!str +)?"
)
QUOTED = (
    rf"{_WRAPPER}(?:[bBrRuUNE@]|\$(?='))?"
    rf"(?:(?P<many>\"\"\"|''')\s*(?P<long>(?s:.)*?)\s*(?:(?P=many)|\Z)"
    rf"|(?P<quote>{Q})(?P<short>[^\n]*?)(?:(?<!\w')(?P=quote)(?!'\w)|\Z|(?P<open>\n))|[“‘](?P<curly>[^\n”’]*))"
)
# YAML's block of lines, and its value on the next line
BLOCK = r"[|>][+-]?[ \t]*[\r\n]+([ \t]+)(\S[^\r\n]*(?:[\r\n]{1,2}\1[^\r\n]+)*)"
BELOW = rf"[\r\n]+[ \t]+{Q}?([^\s\"'`:(-][^\s\"'`:(]*){Q}?[ \t]*(?=[\r\n]|$)"
# An unquoted value ends where the next field starts. On a variable's own line, none does.
_NEXT_FIELD = rf"[;,&](?:[\s;,&]|$|{Q}|[A-Za-z_][\w .-]{{0,24}}=)"
BARE = rf"(?:&\w+ +(?=\w))?((?:(?!{_NEXT_FIELD}|{Q}(?!\w)|</|\]\]>|[，。])\S)+)"
SEVERAL_WORDS = r"([A-Z]\w+(?: [A-Z\d][\w!]+){1,5})[ \t]*(?=$|[\r\n])"
WHOLE_WORD = rf"((?:(?!{Q}(?!\w)|;(?:\s|$))\S)+)"

# What follows a value
ENDS_THERE = rf"[.*]*[ \t]*(?:$|[\r\n#|]|{Q}|//|</)"
IN_CODE = r"\)|,(?![\w.]+=)|;\s*(?:$|[\r\n}])| [=|{}]"

# What precedes a name
CALL = rf"(?i)(?:env|get|set|put|add|defin|fetch|prop|fill|type)\w*\( ?{Q}#?$"
DECLARES = r"(?:\b(?:let|var|val|const|final|String|string|return|if|def|func|fn|local) +|[$@(])$"
SETS = (
    r"\b(?:ENV|ARG|[Ss]et[Ee]nv|setx|set|define|export|add|put|config|\w+_header"
    r"|login \S+|user(?:name)? \S+)(?: -\w+)* (?://\S+:)?$"
)
