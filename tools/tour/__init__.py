"""A small shop's story, which calls every verb and writes every type of event.

Its results go into the surface's snapshot, and its home is what a release leaves for later ones.
Everything in it is made up.
"""

from importlib import import_module

CHAPTERS = ("core", "sessions", "learning", "missions", "audit", "console", "admin")


def take(stage, chapters=CHAPTERS):
    """Each is imported late, so that `core` also runs on a release that lacks the others' verbs."""
    for chapter in chapters:
        import_module(f"tools.tour.{chapter}").play(stage)
