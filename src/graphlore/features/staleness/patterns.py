"""Expand the glob patterns in `about` to the checkout's files."""

from collections.abc import Sequence
from itertools import islice

from graphlore.checkout.working_copy import Checkout
from graphlore.features.staleness.anchor import MAX_PLACES
from graphlore.text.names import globs
from graphlore.util.validation import MAX_LIST_ENTRIES

_LISTING = "ls-files", "-z", "--cached", "--others", "--exclude-standard"


def with_matching_files(checkout: Checkout, about: Sequence[str]) -> tuple[str, ...]:
    """`about` and the files that its patterns match, unless they are too many for an anchor."""
    patterns = [name.replace("\\", "/").removeprefix("./") for name in about if globs.is_glob(name)]
    listed = checkout.repository.fields(*_LISTING) if patterns else []
    names = list(about)
    for pattern in patterns:
        literal = globs.literal_part(pattern)
        matching = (path for path in listed if literal in path and globs.matches(pattern, path))
        if len(found := list(islice(matching, MAX_PLACES + 1))) <= MAX_PLACES:
            names += checkout.ignored().without(found)
    return tuple(names[:MAX_LIST_ENTRIES])
