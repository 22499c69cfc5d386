"""Whether the value of a secret's name is the secret, or only stands for it or describes it."""

import re

from graphlore.features.privacy.detection import names
from graphlore.features.privacy.detection.names import PROBABLY, SURELY, word_set, words_of

JUDGED_CHARS = 300  # no more of a value is looked at

_PLACEHOLDER = (
    r"\$(?:[A-Z_][A-Z\d_]*|[A-Za-z_]+\d?|\d)(?:(?:->|[./:\[])[A-Za-z_'\"$].*)?"
    r"|.{0,20}(?:[$#%]\{|\$\(|\{\{|\{%|<%|\[REDACTED).*|\{[a-zA-Z_.\[\]'\"()]*\d?\}?|%\w+%"
    r"|%(?:\(\w+\))?[svq]|%env\(.*|<[^<>]*>|<[A-Za-z_-]+|<<.*|\[[A-Za-z _-]*\]?|\(\(.*|__[A-Z_]+__"
    r"|[\w-]{0,16}(?:\*{3,}|[xX]{4,}|\.{3}|…|•+)[\w*.-]{0,6}|[*.xX…•?_#-]+|\w{1,8}[_-]"
    r"|(?i:CHANGE_ME|(?:your|insert|replace|enter|paste|put)[ _-](?:[a-z _-]|\d\b)*"
    r"|[a-z_-]*[_-]here"
    r"|[a-z_-]*placeholder[a-z_-]*|your(?:api|pass|secret|token|key)[a-z]*)"
)
_POINTER = (  # to where the secret is kept
    r"(?:~|\.\.?|/(?:bin|dev|etc|home|mnt|opt|path|proc|root|run|srv|tmp|usr|var|Users))/.*"
    r"|/?(?:[a-z][a-z_.-]*\d?/)+[a-z][a-z_.-]*\d?/?|[A-Z]:[\\/\r\t].*|[a-z][a-z+]*://.*"
    r"|@?[\w./-]+\.(?:pem|key|txt|json|ya?ml|p12|jks|crt|env|py|[jt]sx?|go|rs|md)(?::\d+){0,2}"
    r"|(?:[\w.-]+/)+[\w-]+\.[a-z]{2,4}|id=.*"
    r"|(?:arn|env|file|vault|ssm|ref|secretsmanager|secretref):.*|ENC[\[(].*"
)
_MEASURE = (
    r"#[\da-fA-F]{6}|[\d.,_]{1,7}(?i:[smhdwykgx%]|ms|min|sec|[kmg]i?b?|px)|[\d.,_]{1,3}|\d+[.,][\d.,]+"
    r"|\d{4}-\d\d-\d\d(?:[T ][\d:.Z+-]+)?"
    r"|[\^~<>=v]*\d+(?:\.[\dx*]+)+\S{0,10}|\d+[- ][a-z]+(?:-[a-z]+)?"
    r"|(?i:(?:sha|md|aes|[hre]s|rsa|pbkdf|argon|base|utf|oauth|ed|x|u?int|[uif]|scram-sha)-?\d+"
    r"(?:id)?(?:[_-][a-z]+\d*){0,2})"
)
# Words that describe a secret, give its type, or are the variable that holds it.
_ORDINARY = word_set("""
    true false null none nil undefined yes no on off required optional enabled disabled default
    auto always never unset set empty blank hidden redacted masked omitted filtered sensitive
    todo tbd n/a na unknown same include omit inherit read write prompt ask stdin env
    environment vault keychain keyring string str bytes byte int integer number bool boolean any
    object text char varchar bytea float list dict array type buffer value val data input arg
    args config settings result raw plain plaintext hash new old current given other self this
    await lambda function async not ok pass fail done valid invalid wrong correct incorrect weak
    strong short long safe secure insecure bad good fine right gone present absent stale reset
    sent kept shown lost known public private random unique mandatory necessary visible
    available different identical there here below above case-sensitive ready bcrypt scrypt
    basic bearer digest jwt oauth ldap trust peer name key field description error failure
    success manual external internal local shared temporary constant static dynamic correctly
    incorrectly again later elsewhere it one nothing something anything whatever that them
    follows sufficient requisite form policy changed updated expired rotated revoked hashed
    encrypted accepted rejected verified matched missing needed provided generated configured
    stored saved removed leaked exposed ignored skipped failed passed stolen broken taken chosen
    written cfg conf opts load identifier operator whitespace punctuation variable keyword
    comment""")
_OF_SENTENCES = word_set("""
    a an the is are was be been must should can cannot will may not no to of for in on at by
    with from and or if when it its this that your you please enter see use used using least
    only too has have does do via as than characters password token secret key""")
_PASSWORD_OPENINGS = word_set("my super very top")  # as in `mySecretPassword`, which is no variable
_OF_MESSAGES = word_set("""
    password passwords token key secret must should required enter your please characters
    invalid see cannot least optional missing wrong incorrect provided set""")
_NAMES_OF_SECRETS = word_set("""
    password passwd passphrase pwd pw secret secrets token tok apikey auth credential
    credentials creds psk salt""")
_OF_VARIABLES = _NAMES_OF_SECRETS | word_set("new old raw user db api form req get default env")
_OF_CODE = _ORDINARY | _OF_VARIABLES | word_set("var local process os")
_ADJECTIVE = r"[a-z-]{2,}(?:[^e]ed|ing|[ai]ble|ive|ous|ful|less|ly|[ae]nt|ary|ic|nal|ial|tion)"


def is_placeholder(value: str) -> bool:
    return not value or re.fullmatch(_PLACEHOLDER, value[:JUDGED_CHARS], re.DOTALL) is not None


def is_secret(value: str, sureness: int) -> bool:
    """Judge a value. After a sure name nearly any counts; after a doubtful one, only a non-word."""
    value = value[:JUDGED_CHARS]
    if not sureness or is_placeholder(value) or _is_harmless(value):
        return False
    if sureness == SURELY:
        return len(value) > 3 or (len(value) == 3 and value[0].isalnum())
    if " " in value or value.isdigit() or not value.isascii():
        return value.isdigit() and len(value) >= (8 if sureness == PROBABLY else 12)
    if re.fullmatch(r"[A-Za-z]{5,}\d+|[A-Za-z_-]{3,}[A-Za-z]\d{3,}", value):  # as in `hunter2`
        return value[:-1] not in _NAMES_OF_SECRETS
    if not reads_as_words(value):
        return len(value) >= (6 if sureness == PROBABLY else 8)
    is_run = value.isalpha() and value.islower() and len(value) >= 8 and not is_adjective(value)
    is_phrase = value.isalpha() and len(words_of(value)) >= 3 and not is_variable(value)
    return sureness == PROBABLY and (is_run or is_phrase or value.count("-") >= 2)


def reads_as_words(value: str) -> bool:
    """Whether it is made of words, like `db_password`, `HTTPClient2` or `correct-horse`."""
    if not re.fullmatch(r"[A-Za-z_./:-]+(?:\d{1,3}[A-Za-z_./:-]*)?", value):
        return False
    if re.search(r"[A-Za-z]\d{3}[a-z]|[A-Z][a-z]\d+[a-z]", value):
        return False
    words = words_of(value)
    tiny_words = sum(len(word) < 3 for word in words) if value != value.lower() else 0
    odd = sum(bool(re.search(r"(?i)[^aeiouy]{6}|^[^aeiouy]{5}|q[^ul]\B", word)) for word in words)
    is_leet = re.search(r"[a-z]\d+[a-z]", value) and not re.search(r"64|32|256|k8s|18n|2f", value)
    return not odd and not is_leet and (tiny_words < 2 or 2 * tiny_words < len(words) - 1)


def is_expression(value: str) -> bool:
    """Whether an unquoted value is a call, a member, a type, a collection or a YAML alias."""
    head = re.match(r"[&*!@:(\[{$]*([A-Za-z_][\w.:>?-]*)?", value)
    assert head
    name, rest = head[1] or "", value[head.end() :]
    if not name:
        return bool(head[0]) and (len(rest) < 3 or rest[0] in "\"'\x01]")
    if re.search(r"\)\w", rest) or ("-" in name.replace("->", "") and not name.islower()):
        return False
    if value == f"&{name}" and name.isalpha() and not is_variable(name):  # an anchor needs a value
        return False
    parts = re.split(r"\??\.|->|::", name.rstrip("?.:"))
    if not all(len(part) < 4 or reads_as_words(part) or part.islower() for part in parts):
        return False
    if rest.startswith(("(", "[", "<", "{", "!(", ").", "):")):
        return True
    is_marked = head[0] != name and not re.search(r"\d.", name)
    return (len(parts) > 1 or is_marked) and not rest.strip("!?)]},|@")


def is_variable(value: str) -> bool:
    """Whether an unquoted value looks like a variable: `user_input`, `dbPassword`, `SecretStr`."""
    words = [word.lower() for word in words_of(value)]
    if (
        not (value.isidentifier() and words and reads_as_words(value))
        or words[0] in _PASSWORD_OPENINGS
    ):
        return False
    if re.search(r"[a-z]\d+$|[a-z]_[A-Z][a-z]", value):
        return False
    if len(words) == 1:
        return value.startswith("_") or words[0] in _NAMES_OF_SECRETS
    return words[-1] in _NAMES_OF_SECRETS or words[-1] in _ORDINARY or words[0] in _OF_VARIABLES


def is_dotted_phrase(value: str) -> bool:
    """Such as `blue.river.stone`, where no word is one that code would use."""
    if not re.fullmatch(r"[A-Za-z\d]+(?:\.[A-Za-z\d]+)+", value):
        return False
    return _OF_CODE.isdisjoint(word.lower() for word in words_of(value))


def is_sentence(value: str) -> bool:
    """Whether unquoted words read as part of a sentence."""
    words = value.lower().split()
    return len(words) > 1 and (words[-1] in _ORDINARY or not _OF_SENTENCES.isdisjoint(words))


def is_message(value: str) -> bool:
    """Whether a quoted value is a label or a rule for a secret, such as "Enter your password"."""
    words = re.findall(r"[a-z]+", value.lower())
    if " " not in value or re.search(r"[A-Za-z]\d|\d[A-Za-z]|[!@#$%^&*]\w", value):
        return re.match(r"(?:required|nullable|sometimes)[|,]", value) is not None
    if words and words[0] in _PASSWORD_OPENINGS:
        return False
    is_capitalised = value[0].isupper() and value[1:].islower()
    return not _OF_MESSAGES.isdisjoint(words) or (is_capitalised and is_sentence(value[:-1] + " a"))


def is_adjective(value: str) -> bool:
    """Whether it is a word that describes a secret, such as `expired` or `configurable`."""
    return value.lower() in _OF_SENTENCES or re.fullmatch(_ADJECTIVE, value.lower()) is not None


def is_resource_name(value: str) -> bool:
    """Such as `shop-tls`, by which Kubernetes or Docker knows a secret that it keeps."""
    is_so_named = re.fullmatch(r"[a-z-]+-(?:secrets?|tls|cert|creds|credentials)", value)
    return bool(is_so_named) and "super" not in value


def _is_harmless(value: str) -> bool:
    plain = value.strip("()[]*&_.!?:")
    if plain.lower() in _ORDINARY or plain in ("Password", "PASSWORD", "Token", "TOKEN", "Secret"):
        return True
    if value != value.strip() or not any(map(str.isalnum, value)):
        return True
    if re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value) and names.sureness(value):  # a variable's name
        return True
    if re.fullmatch(f"{_POINTER}|{_MEASURE}", value, re.DOTALL):
        return True
    return value.startswith("--") and reads_as_words(value.partition("=")[0])
