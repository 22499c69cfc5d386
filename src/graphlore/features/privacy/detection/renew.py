"""Write gitleaks.json from a Gitleaks release: `python -m ...renew CHECKOUT VERSION`.

Its rules are made for source files, and here are fitted to prose. JSON loads in a fiftieth of the
time of their TOML, which every command that writes would pay.
"""

import json
import re
import sys
import tomllib
from pathlib import Path
from typing import Any

# These take the last of several commands for the only one; places.py and commands.py have ours.
_REPLACED = ("curl-auth-header", "curl-auth-user")
_EDITS = {
    # The rest of a name is looked up after a match, which keeps the automaton small.
    r"[\w.-]{0,50}?": "",
    # In a sentence, punctuation ends a secret too, and a comma assigns nothing.
    r"""(?:[\x60'"\s;]|\\[nr]|$)""": r"""(?:[\x60'"\s;,.:!?&)\]}<>*\\]|[^\x00-\x7f]|$)""",
    r"|\?=|,)": r"|\?=)",
    # "The auth fix: 3f9a…" names a commit, and so do any 40 hex digits.
    "(?:access|auth|(?-i:[Aa]pi|API)|credential|creds|key|passw(?:or)?d|secret|token)"
    r"(?:[ \t\w.-]{0,20})": (
        r"(?:(?:access|auth|(?-i:[Aa]pi|API))[\w.-]{0,20}"
        r"|(?:credential|creds|key|passw(?:or)?d|secret|token)[ \t\w.-]{0,20})"
    ),
    r"|[a-fA-F0-9]{40})\b)": r")\b)",
}
_NEEDS = {  # see `Rule.needs`
    "generic-api-key": r"""[=>:|][`'"\s=]{0,5}[\w.=+/-]{12}""",  # its entropy takes 12 characters
    "jwt": r"ey\w{17}",
    "twilio-api-key": r"SK\w{32}",
    "vault-service-token": r"s\.[\w-]{24}",
}
_WHOLE_MATCH = ("jwt-base64", "microsoft-teams-webhook")  # their groups are not the secret


def _rule(rule: dict[str, Any]) -> dict[str, Any]:
    pattern = rule["regex"]
    for theirs, ours in _EDITS.items():
        pattern = pattern.replace(theirs, ours)
    by_text = [allowed for allowed in rule.get("allowlists", ()) if "paths" not in allowed]

    def allowed(target: str) -> list[str]:
        lists = [each for each in by_text if each.get("regexTarget", "secret") == target]
        return [regex for each in lists for regex in each.get("regexes", ())]

    fields = {
        "id": rule["id"],
        "keywords": rule["keywords"],
        "pattern": pattern + r"[\w+/=-]*" * (rule["id"] == "jwt-base64"),
        "group": 0 if rule["id"] in _WHOLE_MATCH else rule.get("secretGroup"),
        "entropy": rule.get("entropy"),
        "harmless_values": allowed("secret"),
        "harmless_matches": allowed("match"),
        "stopwords": "|".join(re.escape(w) for each in by_text for w in each.get("stopwords", ())),
        "needs": _NEEDS.get(rule["id"]),
    }
    return {name: value for name, value in fields.items() if value not in (None, [], "")}


def renew(checkout: Path, version: str) -> None:
    config = tomllib.loads((checkout / "config" / "gitleaks.toml").read_text(encoding="utf-8"))
    for_any_text = [r for r in config["rules"] if "path" not in r and r["id"] not in _REPLACED]
    lines = ",\n".join(json.dumps(_rule(rule)) for rule in for_any_text)
    source = json.dumps(f"Gitleaks {version}, under gitleaks.LICENSE; written by renew.py")
    here = Path(__file__).parent
    (here / "gitleaks.json").write_bytes(
        f'{{"source": {source}, "rules": [\n{lines}\n]}}\n'.encode()
    )
    (here / "gitleaks.LICENSE").write_bytes((checkout / "LICENSE").read_bytes())


if __name__ == "__main__":
    renew(Path(sys.argv[1]), sys.argv[2])
