"""A key's token: `graphlore_USER_SECRET`."""

import hashlib
import re
import secrets

from graphlore.errors import InvalidInput

_USER = r"[a-z0-9][a-z0-9._@-]{0,63}"  # no slash, which sets off an agent's own name
_TOKEN = re.compile(rf"graphlore_({_USER})_[0-9a-f]{{64}}")


def new_token(user: str) -> str:
    if not re.fullmatch(_USER, user) or user == "graphlore":
        raise InvalidInput(
            "user: should be up to 64 lower-case letters, digits and . _ @ -, such as alice; "
            "`graphlore` is the log's own name"
        )
    return f"graphlore_{user}_{secrets.token_hex(32)}"


def user_of(token: str) -> str | None:
    """Whom a token says it is for. Only the key file can tell whether it is."""
    match = _TOKEN.fullmatch(token)
    return match[1] if match else None


def digest(token: str) -> str:
    """A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def key_id(token_digest: str) -> str:
    return token_digest[:10]
