"""Rules that Gitleaks lacks: secrets known by their context, such as a URL, or by a prefix."""

from graphlore.features.privacy.detection.names import POSSIBLY, PROBABLY, SURELY
from graphlore.features.privacy.detection.rule import Rule

_QUOTED = r"""(?:"([^"\n]+)"|'([^'\n]+)')"""
_ANY_ARGUMENT = r"""(?:"[^"\n]*"|'[^'\n]*'|[\w.]+)"""
_LINE_START = r"(?:^|[\r\n])[ \t]*"
_USER_NAME = r"^(?:[A-Z]?[a-z]{2,}(?:[._-]|%40)?)+\d{0,4}$"
_AUTHORIZATION = r"""(?i)authorization["'\]]*[ \t]*(?:=>|[:=, ])[ \t]*["'`]?"""
_SCHEME = r"(?:basic|bearer|aws|bot|ssws|ntlm|negotiate|oauth|splunk|[\w-]*(?:key|token))"

RULES = [
    Rule(
        "password-in-url",
        ["://"],
        r"""://[^\s:/"'`]*:([^\s/?#"`]+|[^\s/@"`\d][^\s@"`]*)@[\w\[$<{/]""",
    ),
    Rule(
        "token-in-url",
        ["://"],
        r"(?i)https?://([\w.~%+=-]{16,})(?::[^\s/@]*)?@[\w\[$<{]",
        harmless_values=[_USER_NAME],
    ),
    Rule(
        "signed-url",
        ["sig=", "signature=", "key=", "code="],
        r"(?i)(?:[?&](?:sig|(?:x-\w+-)?signature|key|code)|SharedAccessSignature)=([\w%+/=.~-]{16,})",
        sureness=POSSIBLY,
    ),
    Rule(
        "webhook-url",
        ["/api/webhooks/", "hooks.slack.com", "api.telegram.org"],
        r"(?:/api/webhooks/\d+/|hooks\.slack\.com/services/\w+/\w+/|api\.telegram\.org/bot\d+:)([\w-]{12,})",
    ),
    Rule(
        "password-before-host",
        [":543", ":3306", ":6379", ":27017", ":5672", ":1433", ":1521", ":3128", ":8080"],
        r"""(?:^|[\s"'=])[\w.-]+:([^\s"'`/@]+)@[\w.-]+:\d{2,5}\b""",
        harmless_matches=["jdbc:"],
        sureness=SURELY,
    ),
    Rule("go-dsn", ["@tcp(", "@unix("], r"""[\w.-]+:([^\s"'`]+)@(?:tcp|unix)\("""),
    Rule("oracle-jdbc", ["jdbc:oracle"], r"""jdbc:oracle:\w+:\w+/"?([^\s"'`]+)"?@"""),
    Rule(
        "authorization-header",
        ["authorization"],
        _AUTHORIZATION + _SCHEME + r"[ \t]+([\w.~+/=:|!@#%&*-]{6,})",
        harmless_values=[
            r"^[A-Z_]+$|^(?:header|token|scheme|auth|credential)[a-z]*\.?$|^[A-Za-z][a-z_]+=$"
        ],
        harmless_matches=[r"(?i)authorization,? [a-z]+ [a-z.-]+$"],
        sureness=SURELY,
    ),
    Rule(
        "authorization-header-without-scheme",
        ["authorization"],
        r"""(?i)authorization["'\]]*[ \t]*[:=][ \t]*["']?(?:\w+ )?([\w~+/=-]{12,}[\w.~+/=:-]*)""",
        harmless_values=[r"^AWS4-|^[a-z_]+=$|^Credential="],
        sureness=PROBABLY,
    ),
    Rule(
        "authorization-parameter",
        ["signature=", "response="],
        r"""(?i)authorization:[^\r\n]*[ ,](?:\w*signature|response)="?([\w%+/=-]{8,})""",
    ),
    Rule("bearer-token", ["bearer"], r"(?i)\bbearer[ \t]+([\w.~+/=-]{12,})", sureness=POSSIBLY),
    Rule(
        "netrc",
        ["machine", "default"],
        r"\b(?:machine\s+\S+|default)\s+login\s+\S+\s+password\s+(\S+)",
        sureness=SURELY,
        needs=r"login\s",
    ),
    Rule(
        "pgpass",
        [":543", ":6432:", ":*:", "pgpass"],
        r"""(?:^|[\s"'])[\w.*-]+:(?:\d{4,5}|\*):[A-Za-z_*][\w*-]*:[A-Za-z_*][\w.@*-]*:([^\s"']+)""",
        sureness=SURELY,
    ),
    Rule(
        "password-hash",
        ["$2a$", "$2b$", "$2y$", "$apr1$", "$argon2", "$1$", "$5$", "$6$", "$y$"],
        r"(\$(?:2[aby]|apr1|argon2\w*|[156y])\$[\w=,./+]+\$[\w./+$=,]{12,})",
    ),
    Rule(
        "sql-identified-by",
        ["identified"],
        rf"(?:(?i:identified(?: with \w+)? (?:by|as)(?: password)?) +{_QUOTED}"
        r"|IDENTIFIED BY ([^\s;\"']+)|(?i:user \S+ identified by) ([^\s;\"']+))",
        sureness=SURELY,
    ),
    Rule(
        "sql-set-password",
        ["set password"],
        rf"(?i)set password for \S+ *= *(?:password\()?{_QUOTED}",
        sureness=SURELY,
    ),
    Rule(
        "cypher-set-password",
        ["password from"],
        rf"(?i)password from {_QUOTED}",
        sureness=SURELY,
    ),
    Rule(
        "cypher-new-password",
        ["password from"],
        rf"(?i)password from {_ANY_ARGUMENT} to {_QUOTED}",
        sureness=SURELY,
    ),
    Rule("redis-acl", [" on >"], r"(?i)user \S+ on >(\S+)", sureness=SURELY),
    Rule(
        "redis-auth",
        ["auth "],
        r"(?:^|[\r\n]|> )AUTH (?:\w+ )?(\S+)(?:\r|(?m:$))",
        harmless_values=[r"^[A-Z-]+$"],
        sureness=SURELY,
    ),
    Rule(
        "credentials-in-a-call",
        ["auth", "login", "credential", "getconnection", "mysqli", "new pdo", "jwt."],
        r"(?:(?i:auth ?= ?|basic_?auth\w*|digestauth|auth\.basic|AuthenticationHeaderValue"
        r"|jwt\.(?:sign|verify|encode|decode)|\blogin|authenticate|credentials?"
        rf"|passwordauthentication\w*)\(|(?:getConnection|mysqli\w*|PDO)\({_ANY_ARGUMENT}, *)"
        rf"{_ANY_ARGUMENT}, *{_QUOTED}",
        sureness=SURELY,
        needs=r"\(",
    ),
    Rule(
        "user-and-password-assigned",
        ["password = ", "pwd = "],
        rf"\w, *\w*(?i:password|pwd) = {_ANY_ARGUMENT}, *{_QUOTED}",
        sureness=SURELY,
    ),
    Rule(
        "user-and-password",
        ["cred", "login", "log in", "sign in", "auth", "user"],
        r"(?i)\b(?:credentials|creds|login|(?:log|sign) in (?:with|as)|\w*_auth"
        r"|user(?:name)?/pass(?:word)?)"
        r"""(?: are| is|:|=)?\** *["'`]?[\w.@-]+`?(?: / |[:/])`?"""
        r"""([^\s"'`/]*[^\s"'`/,;.)])(?:[\s"'`,;.)]|$)""",
        harmless_values=[r"^[\w.-]+\.\w{1,4}(?::\d+)*$"],
        harmless_matches=[r"^[\w.-]*(?i:credentials|creds|login|_auth)[\w./]"],
        sureness=POSSIBLY,
        needs=r"[:/]",
    ),
    Rule(
        "value-before-its-name",
        ["value"],
        rf"""(?:- |\{{ *")value"?: *(?:{_QUOTED}|(\S+)),?\s+"""
        r"""["']?name"?: *"?\w*(?:PASSWORD|SECRET|TOKEN|API_KEY)\b""",
        sureness=SURELY,
        needs=r'name"?:',
    ),
    Rule(
        "router-password",
        ["secret ", "password ", "community "],
        _LINE_START + r"(?:(?:enable|username \S+(?: privilege \d+)?) (?:secret|password)(?: \d)?"
        r"|snmp-server community) (\S+)",
        sureness=PROBABLY,
    ),
    Rule(
        "private-key-cut-short",
        ["-----begin"],
        r"PRIVATE KEY(?: BLOCK)?-----\s+([A-Za-z0-9+/=]{16,}(?:\s+[A-Za-z0-9+/=]{16,})*)",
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
