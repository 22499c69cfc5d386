"""`graphlore signer`."""

from pydantic import Field

from graphlore.errors import InvalidInput
from graphlore.features.bundles.groups import SIGNER_GROUP
from graphlore.features.bundles.signers.keychain import OWN_NAME, Keychain, KeyFile, key_in
from graphlore.features.bundles.signers.keys import fingerprint
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.settings import Place
from graphlore.text.fence import as_data
from graphlore.util.output_files import require_new, write_lines
from graphlore.util.strict_json import canonical
from graphlore.util.validation import Name


def keychain_of(call: Call) -> Keychain:
    return Keychain(call.workspace.settings.home)


class Show(Arguments):
    to: Place | None = Field(None, description="Write the public key to this file, to hand out")


@verb(effect="writes", reach="local", group=SIGNER_GROUP)
def signer_show(call: Call, arguments: Show) -> Reply:
    """Print your key's fingerprint. The key is made on first use."""
    key = keychain_of(call).current()
    if arguments.to:
        require_new(arguments.to)
        write_lines(arguments.to, [canonical(KeyFile(format="graphlore-key/1", key=key.public))])
    return Reply({"fingerprint": key.fingerprint}, key.fingerprint)


@verb(effect="writes", reach="local", group=SIGNER_GROUP)
def signer_rotate(call: Call, arguments: Arguments) -> Reply:
    """Sign with a new key from now on. Old bundles still verify, and still open."""
    new = keychain_of(call).rotate().fingerprint
    text = f"Your key is now {new}. Have others pin it, and make a backup."
    return Reply({"fingerprint": new}, text)


class Pin(Arguments):
    name: Name
    file: Place
    fingerprint: Name | None = Field(None, description="Refuse any key but this one")


@verb("name", "file", effect="writes", reach="local", group=SIGNER_GROUP)
def signer_pin(call: Call, arguments: Pin) -> Reply:
    """Trust the key in FILE as NAME's. FILE is a public key, or a bundle that the key signed."""
    key = key_in(arguments.file)
    found = fingerprint(key)
    if arguments.fingerprint and arguments.fingerprint.lower() != found:
        raise InvalidInput(
            f"fingerprint: the key in {arguments.file} is another one, {found}; "
            "ask its owner for the file again"
        )
    keychain_of(call).pin(arguments.name, key)
    text = f"Pinned {found} as {as_data(arguments.name)}."
    if not arguments.fingerprint:
        text += "\nCompare that with what `graphlore signer show` prints for its owner."
    return Reply({"name": arguments.name, "fingerprint": found}, text)


class Unpin(Arguments):
    name: Name


@verb("name", effect="destroys", reach="local", group=SIGNER_GROUP)
def signer_unpin(call: Call, arguments: Unpin) -> Reply:
    """Stop trusting one key, by its fingerprint, or all of a name's."""
    gone = [fingerprint(pin["key"]) for pin in keychain_of(call).unpin(arguments.name)]
    return Reply({"unpinned": gone}, "\n".join(f"Unpinned {each}." for each in gone))


@verb(effect="reads", reach="local", group=SIGNER_GROUP)
def signer_list(call: Call, arguments: Arguments) -> Reply:
    """List your own keys and the pinned ones."""
    keychain = keychain_of(call)
    rows = [
        (key.fingerprint, "retired" if age else "current", OWN_NAME)
        for age, key in enumerate(reversed(keychain.own()))
    ]
    rows += [(fingerprint(pin["key"]), "pinned", pin["name"]) for pin in keychain.pins()]
    keys = [dict(zip(("fingerprint", "state", "name"), row, strict=True)) for row in rows]
    text = "\n".join(as_data(f"{key}  {state:7}  {name}") for key, state, name in rows)
    return Reply({"keys": keys}, text or "There are no keys; `signer show` makes yours.")
