"""Decoding files as different editors save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphlore.checkout.source import normalised
from graphlore.util.text_encoding import decode_text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_the_text_is_the_same_however_it_was_saved(mark, encoding, newline):
    saved = f"{mark}Größe{newline}{newline}🦓{newline}".encode(encoding)
    assert decode_text(saved) == "Größe\n\n🦓\n"


def test_another_encoding_is_refused_unless_asked_otherwise():
    with pytest.raises(UnicodeDecodeError):
        decode_text(b"caf\xe9")
    assert decode_text(b"caf\xe9", "replace") == "caf\ufffd"
    assert decode_text(b"\xff\xfea\0b", "surrogateescape") == "a\ufffd"


@given(st.binary())
def test_a_source_file_keeps_bytes_that_are_not_utf_8(data):
    content = b"#" + data.replace(b"\r", b"")
    assert normalised(content) == content
