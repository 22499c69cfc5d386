"""The `anchor` verb: timestamps a log or a bundle, or checks a log against a saved timestamp."""

from pathlib import Path
from typing import Literal

from pydantic import Field, with_config
from typing_extensions import TypedDict

from graphlore.errors import InvalidInput, LogError
from graphlore.features.timestamps.bundle_tokens import timestamp_bundle
from graphlore.features.timestamps.log_tokens import (
    FORMAT,
    Head,
    anchor_head,
    anchor_keep,
    message_of,
)
from graphlore.features.timestamps.tokens import BadToken, check_token, request_token
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.settings import Place
from graphlore.util.output_files import require_new, write_lines
from graphlore.util.strict_json import (
    EXACT,
    Base64,
    canonical,
    from_base64,
    load_first_line,
    to_base64,
)


@with_config(EXACT)
class Receipt(TypedDict):
    """A log's timestamp as `--save` writes it, to be kept out of reach of the log's holder."""

    format: Literal["graphlore-anchor/1"]
    head: Head
    token: Base64


class Anchor(Arguments):
    file: Place | None = None
    authority: str | None = Field(None, description="Its URL; by default GRAPHLORE_ANCHOR_URL")
    ca: Place | None = Field(None, description="Its root in PEM; by default GRAPHLORE_ANCHOR_CA")
    save: Place | None = Field(None, description="Also write the log's anchor to this file")
    check: Place | None = Field(None, description="Instead, check the log against a saved anchor")


@verb("file", effect="writes", reach="local", section="Audit")
def anchor(call: Call, arguments: Anchor) -> Reply:
    """Timestamp the log's head, or the bundle in FILE. It asks the RFC 3161 authority that you
    name, which sees only a digest."""
    if sum(map(bool, (arguments.file, arguments.save, arguments.check))) > 1:
        raise InvalidInput("give only one of a bundle, --save and --check")
    settings = call.workspace.settings
    url, ca = arguments.authority or settings.anchor_url, arguments.ca or settings.anchor_ca
    if not (url or arguments.check):
        raise InvalidInput(
            "authority: there is no default; pass --authority URL, or set GRAPHLORE_ANCHOR_URL"
        )
    if ca is None:
        raise InvalidInput(
            "ca: the authority's root certificate is needed; pass --ca FILE, or set "
            "GRAPHLORE_ANCHOR_CA"
        )
    if arguments.check:
        return _check_log(call, arguments.check, ca)
    assert url
    if arguments.file:
        return timestamp_bundle(arguments.file, url, ca)
    return _timestamp_log(call, url, ca, arguments.save)


def _timestamp_log(call: Call, url: str, ca: Path, save: Path | None) -> Reply:
    if save:
        require_new(save)
    found = call.ask(anchor_head).data
    if (head := found["head"]) is None:
        raise LogError(f"nothing was anchored: {found['problem']}")
    token = request_token(url, message_of(head), ca)
    call.ask(anchor_keep, seq=head["seq"], token=to_base64(token))
    if save:
        write_lines(save, [canonical(Receipt(format=FORMAT, head=head, token=to_base64(token)))])
    stamp = check_token(token, message_of(head), ca)
    return Reply(head | stamp.as_json(), f"Up to event {head['seq']}: {stamp}")


def _check_log(call: Call, path: Path, ca: Path) -> Reply:
    try:
        receipt = load_first_line(Receipt, path)
    except ValueError as error:
        raise InvalidInput(f"check: {path} is not what --save writes: {error}") from None
    head = receipt["head"]
    try:
        stamp = check_token(from_base64(receipt["token"]), message_of(head), ca)
    except BadToken as error:
        return _failed(f"the token in {path} {error}")
    found = call.ask(anchor_head, seq=head["seq"]).data
    if found["head"] is None:
        return _failed(found["problem"])
    if found["head"]["log"] != head["log"]:
        return _failed("it is of another log: check the project, or else the log was replaced")
    if found["head"] != head:
        return _failed(f"the log was rewritten at or before event {head['seq']}")
    data = {"ok": True, **head, **stamp.as_json()}
    return Reply(data, f"Unchanged up to event {head['seq']}. {stamp}")


def _failed(problem: str) -> Reply:
    return Reply({"ok": False, "problem": problem}, f"The anchor does not hold: {problem}.", False)
