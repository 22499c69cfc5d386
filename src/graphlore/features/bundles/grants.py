"""`export grant`, `revoke` and `destroy`: they rewrite a sealed bundle's grants and keys."""

from pathlib import Path

from pydantic import Field

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.bundles import encryption
from graphlore.features.bundles.bundle import Bundle
from graphlore.features.bundles.groups import EXPORT_GROUP
from graphlore.features.bundles.signers.verbs import keychain_of
from graphlore.features.bundles.verbs import Part
from graphlore.features.bundles.verifier import read_bundle
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.settings import Place
from graphlore.text.plurals import counted
from graphlore.util.validation import Moment, Name

_OTHER_COPIES = "Copies of the file that were made before are as they were."


class Grant(Part):
    recipient: Name
    expires: Moment | None = Field(None, description="When Graphlore stops opening it")


@verb("file", "recipient", effect="writes", reach="local", group=EXPORT_GROUP)
def export_grant(call: Call, arguments: Grant) -> Reply:
    """Let RECIPIENT open a sealed bundle, or a part of it. RECIPIENT is a pinned key or a key's
    file. Nothing is encrypted or signed again."""
    encryption.require_future(arguments.expires)
    recipient = keychain_of(call).keys_named(arguments.recipient)[-1]
    bundle = _sealed(arguments.file)
    chosen = arguments.chosen(call, bundle)
    given = encryption.grant(bundle, chosen, recipient, arguments.expires)
    bundle.save(arguments.file)
    to, expires_at = given["recipient"], given.get("expires_at")
    until = f", until {expires_at[:19]}Z" if expires_at else ""
    data = {"records": len(chosen), "recipient": to, "expires_at": expires_at}
    return Reply(data, f"Granted {counted(len(chosen), 'record')} to {to}{until}.")


class Revoke(Arguments):
    file: Place
    recipient: Name


@verb("file", "recipient", effect="destroys", reach="local", group=EXPORT_GROUP)
def export_revoke(call: Call, arguments: Revoke) -> Reply:
    """Remove RECIPIENT's grants from this copy of a sealed bundle."""
    bundle = _sealed(arguments.file)
    count = encryption.revoke(bundle, keychain_of(call).fingerprints_named(arguments.recipient))
    if not count:
        raise NotFound(
            f"recipient: the bundle has no grant to {arguments.recipient!r}; "
            "`export verify --json` lists its grants"
        )
    bundle.save(arguments.file)
    return Reply({"revoked": count}, f"Removed {counted(count, 'grant')}. {_OTHER_COPIES}")


@verb("file", effect="destroys", reach="local", group=EXPORT_GROUP)
def export_destroy(call: Call, arguments: Part) -> Reply:
    """Erase records of a sealed bundle by destroying their keys. The signature stays valid."""
    bundle = _sealed(arguments.file)
    chosen = arguments.chosen_entries(call, bundle)
    encryption.destroy(bundle, chosen)
    bundle.save(arguments.file)
    text = f"Destroyed the keys of {counted(len(chosen), 'record')}. {_OTHER_COPIES}"
    return Reply({"destroyed": [entry["leaf"]["index"] for entry in chosen]}, text)


def _sealed(path: Path) -> Bundle:
    bundle = read_bundle(path)
    if not bundle.manifest["sealed"]:
        raise InvalidInput(f"{path} is not sealed; make it with --seal, or use `export disclose`")
    return bundle
