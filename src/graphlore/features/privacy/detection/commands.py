"""Programs that take a secret as an argument whose name does not say so, such as `mysql -p`."""

from graphlore.features.privacy.detection.names import PROBABLY, SURELY
from graphlore.features.privacy.detection.rule import Rule

_VALUE = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`<>|;-](?:[^\s"'`]*[^\s"'`,;)])?))"""
_ARGUMENTS = r"""(?:[ \t]+(?:[^\s|;&"'`]|"[^"\n]*"|'[^'\n]*')+)*?[ \t]+"""
_WORD = r"""[^\s|;&-][^\s|;&]*[ \t]+"""
_USER = r"""[ =]*["']?[^\s:"']*"""

# Programs, and what stands just before the secret among their arguments.
_BEFORE_THE_SECRET = {
    "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb mariadb-dump": "-p",
    "7z 7za 7zz rar unrar": "-h?p",
    "docker podman buildah skopeo nerdctl helm oras crane az oc cf": r"login{ARGUMENTS}-p[ =]*",
    "mongo mongosh mongodump mongorestore mongoexport mongoimport cypher-shell cqlsh twine": "-p +",
    "rabbitmqadmin influx couchbase-cli jf xfreerdp rdesktop": "(?:-p +|/p:)",
    "redis-cli valkey-cli keydb-cli redis-benchmark": "(?:-a|(?i:auth)) +",
    "sqlcmd bcp osql isql tsql mosquitto_pub mosquitto_sub ipmitool zip unzip": "-P *",
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": "-w *",
    "ldappasswd slappasswd": "-s +",
    "useradd usermod": "-p +",
    "kinit sudo": "<<< *",
    "doctl": "-t +",
    "signtool": "/p +",
    "ssh-keygen": "-[NP] +",
    "openssl": "(?:-[kK] +|pass:)",
    "plink pscp putty": "-pw +",
    "snmpwalk snmpget snmpset snmpbulkwalk": "-[cAX] +",
    "security": r"(?:add-\w+-password{ARGUMENTS}-w|\w+-keychain{ARGUMENTS}-p|-P) +",
    "gh": r"secret set{ARGUMENTS}(?:-b|--body)[ =]+",
    "az": r"secret set{ARGUMENTS}--value[ =]+",
    "aws": r"(?:--secret-string[ =]+|SecureString{ARGUMENTS}--value[ =]+)",
    "kubectl oc": r"secret generic{ARGUMENTS}--from-literal[ =][\w.-]*(?i:key|auth|cred\w*)=",
    "rabbitmqctl": rf"(?:add_user|change_password|authenticate_user) +{_WORD}",
    "mosquitto_passwd htpasswd": rf"-[a-zA-Z]*b[a-zA-Z]* +(?:-\w+ +)*{_WORD}(?:{_WORD})?",
    "mysqladmin nmcli": "(?:password|wifi-sec.psk) +",
    "neo4j-admin": "set-initial-password +",
    "wpa_passphrase": _WORD,
    "mc": rf"(?:alias set|host add) +{_WORD}{_WORD}{_WORD}",
    "ngrok": "(?:add-)?authtoken +",
    "cargo": "login +",
    "convertto-securestring": "(?:-String +)?",
    "cmdkey": "/pass:",
    "net": rf"(?:user +{_WORD}|use{{ARGUMENTS}}/user:\S+ +)",
}
# Programs, and what stands before the password where one argument holds the user's name too.
_BEFORE_THE_PASSWORD = {
    "curl": rf"(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user){_USER}:",
    "http https xh ab": rf"(?:-[aA]|--auth){_USER}:",
    "etcdctl": rf"--user{_USER}:",
    "lftp": rf"-u{_USER},",
    "smbclient rpcclient smbget": rf"(?:-U|--user){_USER}%",
    "sqlplus expdp impdp sqlldr rman": r"""["']?[\w=]+/""",
}


def _rule(programs: str, before: str, value: str = _VALUE) -> Rule:
    listed, before = programs.split(), before.replace("{ARGUMENTS}", _ARGUMENTS)
    pattern = rf"(?:^|[^\w.-])(?i:{'|'.join(listed)})(?:\.exe)?{_ARGUMENTS}{before}{value}"
    keywords = [f"{program}{end}" for program in listed for end in (" ", ".exe ", '",', "',")]
    return Rule(listed[0], keywords, pattern, sureness=SURELY, is_command=True)


RULES = [
    *(_rule(programs, before) for programs, before in _BEFORE_THE_SECRET.items()),
    *(
        _rule(programs, before, r"""(?:([^\s"'`]+)@[\w/.:-]+(?:\s|$)|([^\s"'`]+))""")
        if "sqlplus" in programs
        else _rule(programs, before, r"""([^\s"'`]+)""")
        for programs, before in _BEFORE_THE_PASSWORD.items()
    ),
    # The command that it runs may have a `-p` of its own.
    Rule("sshpass", ["sshpass"], rf"\bsshpass(?: +-v)? +-p *{_VALUE}", sureness=SURELY),
    Rule(
        "vault-login",
        ["vault "],
        rf"\bvault (?:login|operator unseal) +{_VALUE}",
        harmless_values=[r"^\w+=\w"],
        sureness=PROBABLY,
    ),
    Rule(
        "piped-password",
        [
            "-stdin",
            "--stdin",
            "sudo -s",
            "--with-token",
            "secret create",
            "secret set",
            "secret put",
        ],
        rf"\b(?:echo|printf)(?: -n| '%s'| \"%s\")? +{_VALUE} *\|[^\n|;&]*"
        r"(?:password-stdin|passwd --stdin|sudo -S|--with-token|secret (?:create|set|put))",
        sureness=SURELY,
    ),
    Rule(
        "quoted-user",
        ["curl "],
        r"""\bcurl [^\n|;&]*?(?:-u|--user)[ =]*(?:"[^\s:"]*:([^"\n]+)"|'[^\s:']*:([^'\n]+)')""",
        sureness=SURELY,
    ),
    Rule("add-mask", ["::add-mask::"], r"""::add-mask::([^\s"']+)""", sureness=SURELY),
    Rule(
        "chpasswd",
        ["chpasswd"],
        r"""[ "']\w+:([^\s"']+)["']? *\| *(?:sudo )?chpasswd""",
        sureness=SURELY,
    ),
]
