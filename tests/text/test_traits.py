import pytest

from graphlore.text.traits import Trait, traits


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We moved to Lisbon.", Trait.TELLS_DEED | Trait.HAS_NAME),
        ("I’ve just bought it.", Trait.TELLS_DEED),
        ("Try “the long way”.", Trait.HAS_NAME),
        ("Hey Ann! Thanks, Bo. You moved, and I like it.", 0),
        ("Was it 3 weeks ago?", Trait.ASKS | Trait.HAS_NUMBER | Trait.TELLS_TIME),
    ],
)
def test_a_text_has_the_traits_that_its_words_show(text, expected):
    assert traits(text) == expected
