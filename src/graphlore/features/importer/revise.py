"""The `revise` service, which applies an edition of a file where the log is.

An edition is the whole content of an edited file at the time of one import.
"""

from collections.abc import Callable
from pathlib import PurePosixPath

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from graphlore.features.importer.editor import Counts, Editor, RelatedFiles
from graphlore.features.sync.matching import start_matching
from graphlore.index.journal import Writer
from graphlore.index.source_location import FoundIn, Location
from graphlore.log.event import Json
from graphlore.projection.decisions import Draft
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.validation import EntityName, EntityNames, Facts, Kind, Moment, Name, Tags, Text

_STRICT = ConfigDict(extra="forbid", frozen=True, defer_build=True, revalidate_instances="always")


class Passage(BaseModel):
    """One memory of a file. A file cannot pin it, give it a key or name what it supersedes."""

    model_config = _STRICT

    text: Text
    kind: Kind = "note"
    about: EntityNames = ()
    facts: Facts = ()
    tags: Tags = ()
    at: Moment | None = None
    line: int | None = Field(None, ge=1, lt=2**53)
    page: int | None = Field(None, ge=1, lt=2**53)
    entity_type: Text | None = None

    def draft(self, file: FoundIn) -> Draft:
        place = file.model_copy(update={"line": self.line, "page": self.page, "edited": True})
        body: Json = {"text": self.text, "kind": self.kind, "found_in": place.fields()}
        body |= {"meta": {"entity_type": self.entity_type}} if self.entity_type else {}
        body |= {"facts": self.facts} if self.facts else {}
        body |= {"tags": self.tags} if self.tags else {}
        return Draft(body | ({"about": self.about} if self.about else {}), self.at)


class Relation(BaseModel):
    model_config = _STRICT

    source: EntityName
    relation: Name
    target: EntityName
    line: int = Field(ge=1, lt=2**53)


class Edition(BaseModel):
    """The current content of a file, and how the file relates to others."""

    model_config = _STRICT

    file: FoundIn
    passages: list[Passage]
    replaces: list[FoundIn] = []
    replaced_by: list[FoundIn] = []
    moved_from: Location | None = None
    copies: list[Location] = []
    links: list[Relation] = []
    is_partial: bool = False
    saved_at: AwareDatetime | None = None

    def without(self, is_known: Callable[[Draft], bool]) -> "Edition":
        """Leave out the passages that the log has in another form, as after a merge."""
        passages = [each for each in self.passages if not is_known(each.draft(self.file))]
        return self.model_copy(update={"passages": passages})

    def apply(self, editor: Editor) -> Counts:
        if self.saved_at and editor.is_forgotten_and_unedited(self.file.name, self.saved_at):
            return Counts(skipped=len(self.passages))
        file, drafts = self.file.fields(), [passage.draft(self.file) for passage in self.passages]
        others = ([file.name for file in files] for files in (self.replaces, self.replaced_by))
        related = RelatedFiles(next(others), next(others), self.moved_from, self.copies)
        counts = editor.update(file, drafts, related, is_partial=self.is_partial)
        links = {(each.source, each.relation, each.target): each.line for each in self.links}
        of_links = editor.update_links(file, links, is_partial=self.is_partial)
        return Counts(*map(sum, zip(counts, of_links, strict=True)))


class Folder(BaseModel):
    model_config = _STRICT

    place: FoundIn
    formats: list[str]

    def files(self, editor: Editor) -> list[Json]:
        """The folder's imported files that still have a current passage."""
        return [
            file
            for file in editor.files()
            if file.get("repository") == self.place.repository
            and file.get("format") in self.formats
            and PurePosixPath(file["path"]).is_relative_to(self.place.path)
        ]


class Revise(Arguments):
    edition: Edition | None = None
    listing: bool = False
    texts_of: list[Location] = Field([], max_length=100)
    folder: Folder | None = None  # as the first release's clients ask for a listing


@verb(effect="writes", reach="service", is_slow=True)
def revise(call: Call, arguments: Revise) -> Reply:
    """Apply an edition, or describe the files imported so far."""
    project, edition, folder = call.project, arguments.edition, arguments.folder

    def decide(log: Writer) -> Json:
        editor, match = Editor(project.journal, log, call.agent), start_matching(call, log)
        known = edition and edition.without(lambda draft: bool(match(call.agent, draft).id))
        return {
            "files": list(editor.files(call.caller.user)) if arguments.listing else [],
            "texts": list(map(editor.opening_of, arguments.texts_of)),
            "paths": [file["path"] for file in folder.files(editor)] if folder else [],
        } | (known.apply(editor) if known else Counts())._asdict()

    return Reply((project.write if project.is_served else project.journal.write)(decide), "")
