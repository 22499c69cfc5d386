"""Gives the shared files to `doctor`'s search for unmasked secrets."""

from collections.abc import Iterator
from contextlib import suppress

from graphlore.checkout.ignore_rules import repository_root
from graphlore.errors import GraphloreError
from graphlore.features.privacy.checks import StoredTexts
from graphlore.features.sharing import file_format
from graphlore.runtime.call import Call
from graphlore.util.text_encoding import decode_text


def _texts(call: Call) -> Iterator[tuple[str, dict[str, str]]]:
    folder = repository_root(call.workspace.folder.resolve()) / file_format.FOLDER
    for path in sorted(folder.rglob("*.md")):
        with suppress(GraphloreError, OSError):  # `share` names a file that cannot be read
            if not path.is_symlink() and path.stat().st_size <= file_format.MAX_FILE_BYTES:
                fields, text = file_format.parse(decode_text(path.read_bytes(), "replace"))
                yield repr(str(fields.get("id", "no id"))[:20]), {"text": text}


SHARED_TEXTS = StoredTexts(
    _texts,
    "unmasked in the shared files of {ids}; `graphlore share ID` writes each again, "
    "but git's history keeps the old one",
)
