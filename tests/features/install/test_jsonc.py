"""Reading and editing JSON with comments."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.features.install import jsonc

WORDS = st.sampled_from(["a", "b", "//", "/* x */", ",]", '"', "\\", "é\n"])
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=3)


@st.composite
def documents(draw):
    value = draw(OBJECTS)
    lines = json.dumps(value, indent=draw(st.sampled_from([None, 2, "\t"]))).split("\n")
    remarks = st.sampled_from(["", "", ' // a ", remark', " /* a, ] remark */"])
    return value, "\n".join(line + draw(remarks) for line in lines) + "\n"


@settings(max_examples=150)
@given(documents(), OBJECTS)
def test_an_update_reads_back_as_its_value(document, new):
    value, text = document
    assert jsonc.loads(text) == value and jsonc.loads(jsonc.updated(text, new)) == new


@settings(max_examples=100)
@given(documents(), VALUES)
def test_a_member_that_is_added_and_removed_leaves_the_text_as_it_was(document, member):
    value, text = document
    added = jsonc.updated(text, value | {"ours": member})
    assert re.findall("remark", added) == re.findall("remark", text)
    assert jsonc.updated(added, value) == text


def test_an_entry_follows_the_layout_around_it():
    text = '{\n\t"a": [1, 2], // mine\n\t"b": {},\n}'
    assert jsonc.updated(text, {"a": [1, 2, 3], "b": {"c": 1}, "d": 2}) == (
        '{\n\t"a": [1, 2, 3], // mine\n\t"b": {\n\t\t"c": 1\n\t},\n\t"d": 2,\n}'
    )


@pytest.mark.parametrize("text", ["{,}", '{"a": 1} /* open', '{"a": "open', '{"a": [1,,]}'])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.loads(text)
