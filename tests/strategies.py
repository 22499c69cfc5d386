"""Inputs that several property tests draw."""

from hypothesis import strategies as st


def json_made_of(names, words, max_leaves):
    """Any JSON value whose keys are among `names`, and whose strings are among `words`."""
    keys = st.sampled_from(names.split())
    return st.recursive(
        st.none() | st.integers() | st.sampled_from(words.split()),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner),
        max_leaves=max_leaves,
    )
