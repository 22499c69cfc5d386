"""Which prompts hold a rule, and what it forbids. The prompts are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.features.rules.bans import bans_in
from graphlore.features.rules.recognition import (
    Exchange,
    is_plainly_a_rule,
    may_hold_a_rule,
    rules_in,
)

ADVICE = "Dates are tricky. I recommend moment for parsing them."


def kept(prompt, before="", is_taken_back=False):
    return [found.text for found in rules_in(Exchange(prompt, before, is_taken_back))]


@pytest.mark.parametrize(
    "rule",
    [
        "no, never use moment here, we use date-fns",
        "use pnpm, not npm",
        "Use uv not pip",
        "we are prerelease, we only do patch",
        "From now on, use uv. It is quicker.",
        "Don’t ever push to main",
        "always run the linter before you commit",
        "stop adding comments to every line",
        "we don't use mocks in the database tests",
        "I told you to keep the headers sorted",
        "when you add an endpoint, you should always document it",
        "don't edit schema.gen.ts by hand, it's generated",
        "I prefer tabs over spaces",
        "no emojis in commit messages",
        "don't use any in typescript",
        "please don't add co-author lines to commits",
        "commit messages should be in lower case",
        "all timestamps must be UTC",
        "we're on Python 3.9, so no match statements",
        "only use named exports",
        "make sure to always squash",
        "tests go in tests/, not next to the source",
        "use ruff instead of black",
    ],
)
def test_a_lasting_instruction_is_kept_in_the_users_words(rule):
    assert kept(rule) == [rule.replace("’", "'")]
    assert is_plainly_a_rule(rule)


UNCUED = "no, we bill the account for all invoices and not the person who pays"


def test_the_classifier_finds_a_rule_that_has_no_telling_phrase():
    assert kept(UNCUED) == [UNCUED] and not is_plainly_a_rule(UNCUED)


@pytest.mark.parametrize(
    "report",
    [
        f"{UNCUED}\n    at pay (cart.js)",
        f"{UNCUED}\n{'The page stays blank after that. ' * 50}",
        "it printed this\n   No orders in the last week.",
        "The parser should never return null.\n    at parse (json.js)",
    ],
    ids=["laid out", "long", "output", "expected behaviour"],
)
def test_only_an_order_in_a_report_is_a_rule(report):
    assert kept(report, ADVICE) == []
    assert kept(f"Never log tokens.\n{report}", ADVICE) == ["Never log tokens."]


@pytest.mark.parametrize(
    "prompt",
    [
        "From now on just give me the diff for this one",
        "don't worry about linting for now, just continue.",
        "use npm, not pnpm, just this once",
        "don't commit yet",
        "don't push",
        "no, write the plan to a file, don't commit.",
        "don't change anything, just explain",
        "no, the other file",
        "no tests are failing",
        "never mind, carry on",
        "never do that again",
        "should we always use pnpm?",
        "the upload always fails and never returns",
        "I've never seen that error",
        "it always crashes when I save",
        "the button should be blue",
        "add a test so we don't miss this",
        "we use redis for the cache, can you check why it is slow?",
        "stop the server",
        "Ann wrote:\nnever use moment here",
        "> always squash your commits",
        "```\n# never use eval\n```",
        "error: you should never call this twice",
        "We decided to always squash commits.",  # it is kept as a decision
    ],
)
def test_other_prompts_are_not_rules(prompt):
    assert kept(prompt) == []


def test_only_the_rule_is_kept_of_a_longer_request():
    prompt = "Fix the login page. Never log tokens. They end up in Sentry. Then open a PR."
    assert kept(prompt) == ["Never log tokens. They end up in Sentry."]


def test_a_rule_that_points_back_quotes_the_agent():
    (text,) = kept("no, never use that here", ADVICE)
    assert text == "no, never use that here (in reply to: “I recommend moment for parsing them.”)"
    assert bans_in(text).tools == ("moment",)


def test_a_weak_cue_counts_if_it_rejects_advice_or_the_agent_takes_something_back():
    prompt = "don't reformat the imports of this module"
    assert not kept(prompt, "Done.")
    assert kept(prompt, "Done.", is_taken_back=True) == [prompt]
    assert kept("don't stash my work", "I will stash it first.")


@pytest.mark.parametrize(
    ("rule", "tools", "actions", "files", "preferred"),
    [
        ("no, never use moment here, we use date-fns", ["moment"], [], [], ["date-fns"]),
        ("use pnpm, not npm", ["npm"], [], [], ["pnpm"]),
        ("Use `uv` instead of pip or poetry.", ["pip", "poetry"], [], [], ["uv"]),
        ("Never push to main.", [], ["push main"], [], []),
        ("do not run `git stash` here", [], ["git stash"], [], []),
        ("don't touch the files in vendor/", [], [], ["vendor/"], []),
        ("no need to ask, even if the tests don't pass", [], [], [], []),
        ("don't forget the changelog", [], [], [], []),
        ("stop using lodash", ["lodash"], [], [], []),
        ("Always stop docker before the suite runs.", [], [], [], []),
    ],
)
def test_what_a_rule_forbids(rule, tools, actions, files, preferred):
    assert list(map(list, bans_in(rule))) == [tools, actions, files, preferred]


PIECES = ["no", "never", "don't", "use", "that", "we", "not", "`", '"', ",", ".", "\n", "or", "x"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map(" ".join))
def test_the_index_lets_through_every_prompt_that_can_become_a_rule(prompt):
    for found in rules_in(Exchange(prompt, ADVICE, is_taken_back=True)):
        assert may_hold_a_rule(prompt) and all(bans_in(found.text).forbidden)
