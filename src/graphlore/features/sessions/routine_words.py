"""The words that steer any session, and so say nothing of what this one is about."""

from graphlore.text.terms import STOP_TERMS, terms

_WORDS = """
    yes yeah yep yup y n nope ok okay sure right fine good great nice perfect cool lgtm thanks thank
    please sorry hi hello understood got sounds looks go ahead on continue proceed carry keep going
    resume next again retry try stop wait now still else one up out back let know want need like
    done finish ready make made work run ran rerun test lint build check pass fail failure error fix
    commit push pull merge rebase amend branch main master pr open change update add undo revert
    review show explain summarise summarize summary status code file readme docs typo everything
"""
_ROUTINE = STOP_TERMS.union(terms(_WORDS))


def telling_terms(text: str) -> set[str]:
    return set(terms(text)) - _ROUTINE
