"""Turns the bytes of a user's file into text, whichever editor saved it."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE


def is_utf_16(data: bytes) -> bool:
    """Whether it starts with UTF-16's byte order mark, as Windows PowerShell's files do."""
    return data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def decode_text(data: bytes, errors: str = "strict") -> str:
    """Decode UTF-8 or marked UTF-16. The result has no byte order mark, and LF line ends."""
    if is_utf_16(data):  # `surrogateescape` cannot stand in for a broken UTF-16 unit
        text = data.decode("utf-16", "strict" if errors == "strict" else "replace")
    else:
        text = data.decode("utf-8-sig", errors)
    return text.replace("\r\n", "\n").replace("\r", "\n")
