"""Says what the agent clients have kept of earlier work in a repository, and imports it."""

from pathlib import Path

from graphlore.features.importer.records import TranscriptFinder
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.text.plurals import counted


def offer_or_import(call: Call, root: Path, *, is_asked: bool, dry_run: bool) -> Reply:
    """Nothing is imported unasked, since a conversation may hold anything."""
    finders = call.workspace.catalog.provided(TranscriptFinder)
    found = [each for finder in finders for each in finder.find(root)]
    data = {"transcripts": {each.noun: each.number for each in found}}
    if not found:
        return Reply(data, "No earlier session of this repository was found." * is_asked)
    said = (
        f"Found {', '.join(counted(each.number, each.noun) for each in found)} of this repository."
    )
    if not is_asked:
        shared = "" if call.has_log else ", for your whole team to see"
        return Reply(data, f"{said} `graphlore init --transcripts` imports them{shared}.")
    if dry_run:
        return Reply(data, f"{said} Would import them.")
    from graphlore.features.importer.run import ImportRun  # late: the readers load slowly

    run = ImportRun(call, None)
    run.read_found([path for each in found for path in each.files])
    imported = run.reply(wait_for_vectors=False)
    return Reply(
        data | {"transcripts_imported": imported.data}, f"{said}\n{imported.text}", imported.ok
    )
