"""Secrets that are known by where they stand, however weak they are. Gitleaks passes over these."""

from graphlore.capture.redaction.rule import Rule

_PASSWORD = r"pass(?:word|wd|phrase)|[_.-]pass|[_.-]pwd"
_KEY = r"(?:api|access|secret|private|signing|encryption|master|account|auth|license)[_-]?key"
SECRET_NAME = rf"(?:{_PASSWORD}|secret|token|{_KEY}|secret_key_base)"
_KEYWORDS = ("pass", "pwd", "secret", "token", "key")

_QUOTED = r"""\\"([^"\n\\]+)\\"|"((?:[^"\n\\]|\\.)+)"|'([^'\n]+)'"""
_BARE = r"""([^\s"'`\\=,;&)](?:[^\s"'`\\]*[^\s"'`\\,;)])?)"""
_ONE_OF_MANY = r"""([^\s"'`\\=,;&)][^\s"'`\\,;&)]*)"""

SETTING = r"(?i)^(?:true|false|null|none|nil|undefined|yes|no|on|off|required|optional|string)\.?$"
_AMOUNT = r"^[\d.,_]{1,7}[a-zA-Z]{0,3}\.?$"
_PATH = r"^(?:~|\.\.?|/(?:bin|etc|home|opt|run|tmp|usr|var|Users))/"
_CODE = r"^[A-Za-z_][\w.:]*(?:[(\[]|<[A-Za-z])|^[A-Za-z_]+(?:(?:\.|->|::)[A-Za-z_]\w*)+[.?!]?$"
_WORDS = r"^[&*(\[]*[A-Za-z_./-]+[.?!:*\]]*$|^[^\x00-\x7f]+$"
_USER_NAME = r"^(?:[A-Z]?[a-z]{2,}(?:[._-]|%40)?)+\d{0,4}$"
_NAMES_A_VARIABLE = rf"(?i)^(?:[a-z]+[_.-]?)*(?:{SECRET_NAME}|_key)$"

RULES = [
    Rule(
        "password-in-url",
        ["://"],
        r"""://[^\s:/"'`]*:([^\s/?#"`]+|[^\s/@"`\d][^\s@"`]*)@[\w\[$<{]""",
    ),
    Rule(
        "token-in-url",
        ["://"],
        r"(?i)https?://([\w.~%+=-]{16,})(?::[^\s/@]*)?@[\w\[$<{]",
        harmless_values=[_USER_NAME],
    ),
    Rule(
        "env-file",
        _KEYWORDS,
        r"(?:\b[A-Z0-9_]*(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD))\d?="
        rf"(?:{_QUOTED}|{_BARE})",
        harmless_values=[SETTING, _PATH],
    ),
    Rule(
        "env-file-key",
        _KEYWORDS,
        rf"(?:SECRET|TOKEN|SECRET_KEY_BASE|{_KEY.upper()})\d?=(?:{_QUOTED}|{_BARE})",
        harmless_values=[SETTING, _AMOUNT, _PATH],
    ),
    Rule(
        "quoted-password",
        ["pass", "pwd"],
        rf"""(?i)(?:{_PASSWORD})\\?["']?[ \t]*(?:=>|:=|[:=])[ \t]*(?:{_QUOTED})""",
        harmless_values=[SETTING, _PATH, r"^\s|\s$"],
    ),
    Rule(
        "quoted-key",
        ["secret", "token", "key"],
        rf"""(?i){SECRET_NAME}\\?["']?[ \t]*(?:=>|:=|[:=])[ \t]*(?:{_QUOTED})""",
        harmless_values=[_AMOUNT, _PATH, _WORDS, r"\s|^.{1,5}$"],
    ),
    Rule(
        "password-parameter",
        ["pass", "pwd"],
        rf"(?i)(?:{_PASSWORD}|;pwd)={_ONE_OF_MANY}",
        harmless_values=[SETTING, _PATH, _CODE, _NAMES_A_VARIABLE],
    ),
    Rule(
        "password-setting",
        ["pass", "pwd"],
        rf"(?i)(?:(?:{_PASSWORD})(?:[ \t]*:|[ \t]+=)|--password)[ \t]+{_BARE}",
        harmless_values=[_PATH, _CODE, _WORDS, r"^.{1,5}$"],
    ),
    Rule(
        "key-setting",
        ["secret", "token", "key"],
        rf"(?i)(?:{SECRET_NAME}(?:[ \t]*=[ \t]*|:[ \t]+)|--(?:token|secret|api-key)[ \t]+)"
        + _ONE_OF_MANY,
        harmless_values=[_AMOUNT, _PATH, _CODE, _WORDS, r"^.{1,9}$|^\D*$|://|^[\d:.TZ+-]+$"],
    ),
    Rule(
        "authorization-header",
        ["authorization"],
        r"""(?i)authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?(?:basic|bearer|token)[ \t]+"""
        r"([\w.~+/=-]{6,})",
        harmless_values=[r"^[a-z.-]+$|^[A-Z_]+$"],
    ),
    Rule(
        "bearer-token",
        ["bearer"],
        r"(?i)\bbearer[ \t]+([\w.~+/=-]{20,})",
        entropy=3.5,
        harmless_values=[r"^\D*$"],
    ),
    Rule(
        "curl-user",
        ["curl"],
        r"""\bcurl\b(?:[^\n]|\\\r?\n)*?\s(?:-u|--user)[ =]*["']?[^\s:"']*:([^\s"'`]+)""",
    ),
    Rule(
        "mysql-password",
        ["mysql", "mariadb"],
        rf"\b(?:mysql|mariadb)[a-z-]* (?:[^\n|;&]*? )??-p(?:{_QUOTED}|{_BARE})",
    ),
    Rule(
        "private-key-cut-short",
        ["-----begin"],
        r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr])+"
        r"([A-Za-z0-9+/=]{16,}(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]{16,})*)",
    ),
    Rule("graphlore-token", ["graphlore_"], r"graphlore_[a-z0-9._@-]{1,64}_([0-9a-f]{64})"),
    # Gitleaks knows these at their exact lengths, which their issuers keep changing.
    Rule(
        "prefixed-token",
        ["sk-", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "xox"],
        r"\b((?:sk-|gh[opsu]_|github_pat_|xox[abprs]-)[\w-]{20,})",
        entropy=3,
        harmless_values=[r"^[a-z_-]+$"],
    ),
]
