"""Unicode normalisation that takes linear time."""

import re
import unicodedata

# Normalising sorts each run of combining marks in quadratic time, so long text goes by blocks.
# Where it can, a block ends before ASCII, which never combines with what precedes it.
_BLOCK = re.compile(r".{1,256}(?![^\x00-\x7f])|.{1,256}", re.DOTALL)


def nfkc(text: str) -> str:
    """`text` with accents composed, and ligatures and full-width forms made plain."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize("NFKC", block) for block in _BLOCK.findall(text))
