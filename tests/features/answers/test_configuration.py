from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphlore.checkout.working_copy import open_checkout
from graphlore.features.answers.configuration import entries_about

PIECES = ["[", "]", "lint", "test", ":", "=", '"', "\n", "\r\n", "  ", "\t", "- ", "#", "<"]


def test_an_entry_of_any_file_starts_at_a_line_that_has_the_word(shop, home):
    shop.save("Add a Makefile", "Ada", "2024-05-01", {"Makefile": ""})
    checkout = open_checkout(home, shop.root)

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.lists(st.sampled_from(PIECES)).map("".join))
    def check(text):
        (shop.root / "Makefile").write_bytes(f"lint: ruff\n{text}".encode())
        entries = entries_about(checkout, ["linter"])
        assert entries
        assert all("lint" in f"lint\n{text}".split("\n")[each.line - 1] for each in entries)

    check()
