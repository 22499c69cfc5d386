"""The `import` verb."""

from pathlib import Path

from pydantic import Field

from graphlore.checkout.ignore_rules import repository_root
from graphlore.errors import InvalidInput
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.runtime.workspace import Workspace
from graphlore.util.progress import Progress, silent
from graphlore.util.validation import Kind


class Import(Arguments):
    path: Path
    wait: bool = Field(True, description="Return only when the vectors are done")
    files: bool = Field(False, description="In a git repository: its files, not its history")
    read_as: Kind | None = Field(
        None, description="A file's format, such as markdown; in a folder, only files of it"
    )


@verb(
    "path",
    effect="writes",
    reach="local",
    name="import",
    section="In and out",
    examples=[".", "docs --files", "memories.jsonl"],
)
def import_(call: Call, arguments: Import) -> Reply:
    """Import a file, a folder of files or a git repository's history. It knows facts in JSON or
    CSV, agents' transcripts, other memory tools' files, decision records and documents. Run
    again, it goes on where it stopped and adds nothing twice."""
    from graphlore.features.importer.run import ImportRun  # late: the readers load slowly

    path, run = arguments.path.expanduser(), ImportRun(call, arguments.read_as)
    try:
        run.read(path, files=arguments.files)
    except OSError as error:
        raise InvalidInput(f"path: cannot read {path}: {error.strerror}") from None
    return run.reply(wait_for_vectors=arguments.wait)


def import_decision_records(
    workspace: Workspace, folder: Path | None = None, progress: Progress = silent, wait: bool = True
) -> Reply:
    """Find and import all the decision records of the repository that `folder` is in."""
    root = repository_root((folder or workspace.folder).resolve())
    given = {"path": root, "read_as": "decision-record", "wait": wait}
    return import_.call(workspace, given, progress)
