"""Timestamps of a bundle. The tokens are kept in its header, under `anchors`."""

from pathlib import Path

from graphlore.errors import InvalidInput
from graphlore.features.bundles.bundle import MAX_ANCHORS, Bundle
from graphlore.features.bundles.verifier import NotIntact, read_bundle
from graphlore.features.timestamps.tokens import BadToken, Timestamp, check_token, request_token
from graphlore.reply import Reply
from graphlore.util.strict_json import from_base64, to_base64


def timestamp_bundle(path: Path, url: str, ca: Path) -> Reply:
    """Get a token for the bundle's signed manifest, and add it to the file."""
    bundle = read_bundle(path)
    tokens = bundle.header.setdefault("anchors", [])
    if len(tokens) == MAX_ANCHORS:
        raise InvalidInput(f"a bundle holds up to {MAX_ANCHORS} anchors; export it anew")
    token = request_token(url, bundle.signed_message, ca)
    tokens.append(to_base64(token))
    bundle.save(path)
    stamp = check_token(token, bundle.signed_message, ca)
    return Reply({"root": bundle.manifest["root"], **stamp.as_json()}, f"{path}: {stamp}")


def check_bundle_tokens(bundle: Bundle, path: Path, ca: Path | None) -> list[Timestamp]:
    tokens = map(from_base64, bundle.header.get("anchors", ()))
    try:
        return [check_token(token, bundle.signed_message, ca) for token in tokens]
    except BadToken as error:
        raise NotIntact(path, f"its anchor {error}") from None
