"""How surely a name, such as `DB_PASSWORD` or `apiKey`, says that its value is a secret."""

import re
from functools import lru_cache

# The surer the name, the plainer a value that is masked: see `values.is_secret`.
NO, POSSIBLY, PROBABLY, SURELY = range(4)

# Every name that says anything holds one of these, in lower case.
STEMS = (
    "pass|pw|psw|secret|token|key|cred|auth|psk|pin|salt|pepper|pat|mnemonic|seed|phrase|code"
    "|cookie|sess|jwt|bearer|otp|senha|kennwort"
)

_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_SURE = (
    r"[a-z]*(?:pass(?:word|wd|wort|phrase|code)|secret|(?:api|access|secret|private|auth)key"
    r"|(?:api|auth|access|refresh)token)"
    r"|(?:db|pg|ssh|root|admin|user|my|smtp|mail|ftp|bind|store|key|require|auth)(?:pass|pwd?)"
    r"|pswd|senha|kennwort|psk|masterauth|mnemonic|(?:app|license|master|preshared|encryption|signing)key"
)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_KINDS_OF_KEY = word_set("""
    api access secret private priv signing sign encryption encrypt decryption crypto cipher
    master account auth license licence app application client subscription service admin jwt
    hmac aes shared deploy webhook unseal recovery consumer functions role fernet integration
    ingest write security activation wpa wifi""")
_KINDS_OF_TOKEN = _KINDS_OF_KEY | word_set("""
    bearer refresh session oauth bot root personal vault github gitlab gh npm slack registry ci
    registration join runner pypi with""")
# Before `key`, `token` or `pass`, these make it another thing altogether.
_OTHER_KINDS = {
    "key": word_set("""
        primary foreign sort partition cache public pub publishable unique index hash range row
        lookup idempotency routing object group dict shortcut hot meta ctrl shift translation dedupe
        lock natural composite shard project issue site gpg redis kms"""),
    "token": word_set("""
        next page continuation cancellation cancel eos bos pad unk sep cls mask start end stop prev
        first last unexpected expected design color colour per"""),
    "pass": word_set("first second last tests lint render compiler single one two multi must all"),
}
# These open the name of a switch, a count, a function or a message.
_OPENINGS = word_set("""
    is has use enable disable allow show hide skip need needs require requires ask prompt no max
    min num total count get fetch load find validate forgot invalid wrong missing incorrect bad
    empty on handle existing generate check""")
# After the secret word, these leave it the secret itself.
_VARIANTS = word_set("""
    prod production live dev development staging stage test testing qa uat local old new current
    previous backup primary secondary value val plain plaintext clear raw b base hex data string
    str v hash hashed encrypted confirm confirmation wo admin root ro rw""")
# After the secret word, these make it a fact about the secret.
_FACTS = word_set("""
    file files filename path dir directory folder url uri endpoint host port name names id ids
    arn ref reference length len size min max count limit limits budget usage ttl timeout expiry
    expire expires expiration lifetime age days hours minutes seconds ms interval at date time
    type types kind format algorithm alg method mode policy pattern regex rules field input
    label placeholder prompt hint help message msg error text title description header prefix
    suffix env var variable enabled disabled required optional reset rotation provider manager
    store storage backend source encoder encoding hasher hashers validator validators strength
    authentication encryption rounds version issuer audience scope scopes command cmd helper
    stdin class column param location region namespace engine mount user username email alias
    fingerprint index status state from through rate server service domain scheme strategy
    selector view capacity cost period complexity history level scanning project""")


def no_secrets_name() -> str:
    """A pattern for names such as `cache_key` and `token_id`."""
    kinds = [f"(?:{'|'.join(sorted(each))})[_.-]?{word}" for word, each in _OTHER_KINDS.items()]
    facts = "|".join(sorted(_FACTS - {"url", "uri", "header", "id"}))
    return rf"(?i)^[\w.-]*(?:{'|'.join(kinds)}|(?:key|token|secret)[_.-]?(?:{facts}))\b"


def words_of(name: str) -> list[str]:
    return re.findall(_WORD, name)


@lru_cache(maxsize=4096)
def sureness(name: str) -> int:
    """The last secret word in the name decides, with the words on either side of it."""
    words = [word.lower() for word in words_of(name)]
    own = [word.lower() for word in words_of(re.split(r"[. ]", name.rstrip("."))[-1])]
    if len(own) > 1 and own[0] in _OPENINGS and not name.isupper():
        return NO
    for index in reversed(range(len(words))):
        if level := _of_word(words[index], words[index - 1] if index else "", name.isupper()):
            after = set(words[index + 1 :]) - _VARIANTS
            if not after:
                return level
            if words[index:] == ["secret", "id"]:  # Vault's is a secret, and others' are names
                return POSSIBLY
            if after & (_FACTS | {"key", "keys"}) or len(own) < len(words) - index:
                return NO
            if name.isupper() and level == SURELY:  # `DB_PASSWORD_EU`, or `PASSWORD_COMPLEXITY`
                return SURELY if index else PROBABLY
            return POSSIBLY
    return NO


def _of_word(word: str, before: str, is_upper: bool) -> int:
    if re.fullmatch(_SURE, word):
        return NO if before in _OPENINGS else SURELY
    if word == "salt" and before:
        return SURELY if is_upper else PROBABLY
    if before in _OTHER_KINDS.get(word, ()) or before in _OPENINGS:
        return NO
    match word:
        case "pass" | "pwd" | "pw":
            return SURELY if before else PROBABLY
        case "token":
            return SURELY if before in _KINDS_OF_TOKEN or is_upper else PROBABLY
        case "key" if before in _KINDS_OF_KEY:
            return SURELY
        case "phrase" if before in ("seed", "recovery", "pass", "backup"):
            return SURELY
        case "code" | "seed" if before in ("recovery", "backup", "access", "totp", "otp", "mfa"):
            return POSSIBLY
        case "key" | "keys" | "tokens" | "pat" if before and is_upper:
            return POSSIBLY
        case "keys" if before in _KINDS_OF_KEY:
            return POSSIBLY
        case "auth" | "credential" | "credentials" | "creds" | "salt" | "pepper":
            return (PROBABLY if word == "auth" else SURELY) if is_upper and before else POSSIBLY
        case "bearer" if before == "oauth":
            return SURELY
        case "session" if is_upper and before:
            return POSSIBLY
        case "sessionid" | "phpsessid" | "jsessionid":
            return PROBABLY
        case "passwords" | "secrets" | "pin" | "cookie" | "jwt" | "bearer" | "otp" | "totp":
            return POSSIBLY
    return NO
