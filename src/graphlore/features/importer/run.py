"""One run of `import`: picks the reader for each file, writes what it yields, and reports."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from graphlore.checkout.git import ask_git, run_git
from graphlore.checkout.ignore_rules import Ignored, repository_root
from graphlore.errors import InvalidInput
from graphlore.features.importer.batch_writer import BatchWriter
from graphlore.features.importer.edition_queue import EditionQueue
from graphlore.features.importer.project_documents import dated_by_git, project_documents
from graphlore.features.importer.readers import decision_records, documents, notes, prose
from graphlore.features.importer.readers.built_in import in_order, unrecognised
from graphlore.features.importer.readers.folders import files_in, is_importable
from graphlore.features.importer.readers.format import (
    Document,
    File,
    Format,
    ImportContext,
    Item,
    locate,
)
from graphlore.features.importer.records import HistoryReader, Problem, Record
from graphlore.features.importer.revise import Edition
from graphlore.features.privacy.pause import pauses
from graphlore.index.source_location import FoundIn
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.text.fence import as_data
from graphlore.text.plurals import counted
from graphlore.util.progress import silent
from graphlore.util.validation import describe

_DOCUMENTS = (prose.MARKDOWN, prose.TEXT, documents.PDF, documents.WORD)
_PROSE = (
    decision_records.FORMAT,
    notes.CLAUDE_MEMORY,
    notes.BASIC_MEMORY,
    prose.MARKDOWN,
    prose.TEXT,
)
_PASSED_OVER_SHOWN = 50


class ImportRun:
    def __init__(self, call: Call, read_as: str | None) -> None:
        self._known = in_order(call.workspace.catalog.provided(Format))
        self._formats = [format for format in self._known if read_as in (None, format.name)]
        if not self._formats:
            names = ", ".join(format.name for format in self._known)
            raise InvalidInput(f"read_as: there are {names}")
        self._is_forced = read_as is not None
        workspace = call.workspace
        home, project = workspace.settings.home, call.project_name or workspace.default_project
        root = repository_root(workspace.folder.resolve())
        ignored, paused = Ignored(home, root), pauses(home, project)
        self._context = ImportContext(workspace.settings, ignored, paused, root)
        self._history_readers = workspace.catalog.provided(HistoryReader)
        self._writer = BatchWriter(call)
        self._progress = call.progress
        self._read: Counter[str] = Counter()
        self._notes: list[str] = []
        self._passed_over: list[str] = []  # files that lie among decision records

    def read(self, path: Path, *, files: bool) -> None:
        if not path.is_dir():
            self._file(path)
        elif files or self._is_forced or not self._history_readers:
            self._folder(path, self._formats)
        elif _is_in_git(path):
            self.read_history(path)
        elif not self._folder(path, self._formats):
            _refuse_folder(path)

    def read_found(self, paths: Sequence[Path]) -> None:
        """Import files that were not named by the user. One of an unknown format is passed over."""
        editions = EditionQueue(self._writer, self._context, self._context.root)
        self._writer.progress = silent
        for done, path in enumerate(paths):
            self._progress("Reading transcripts", done, len(paths))
            with self._refusing(path):
                file = File(path, self._context)
                if not self._context.is_ignored(path) and (format := self._recognise(file)):
                    self._take(file, format, editions)
        editions.finish()

    def read_history(self, folder: Path, most: int | None = None) -> None:
        root = repository_root(folder.resolve())
        ignored = Ignored(self._context.settings.home, root)
        self._writer.progress = silent
        for reader in self._history_readers:
            commits = reader.read(folder, ignored, self._notes.append, self._progress, most)
            self.add_commits(commits, root)
        if folder.resolve() == root:
            return
        if any(decision_records.could_be_record(path) for path in folder.iterdir()):
            self._folder(folder, [decision_records.FORMAT])
        else:
            self._notes.append("That was the repository's history; for its files, add --files.")

    def add_commits(self, commits: Iterable[Record], root: Path) -> None:
        self._writer.add_all(commits, self._locate(root).fields())

    def read_documents(self, root: Path, paths: list[str], seconds: float) -> list[str]:
        """Import these files of a repository, dated by git. Returns those it had no time for.

        The passages of a deleted one are retracted last, since it may prove to be renamed.
        """
        deadline, self._writer.progress = time.monotonic() + seconds, silent
        editions, unread = EditionQueue(self._writer, self._context, root), []
        present = [name for name in paths if os.access(root / name, os.F_OK)]
        for done, name in enumerate(present):
            self._progress("Reading documents", done, len(present))
            if done and time.monotonic() > deadline:
                unread = [*present[done:], *set(paths).difference(present)]
                break
            with self._refusing(root / name):
                file = File(root / name, self._context)
                format = is_importable(file.path, root, self._context) and self._recognise(file)
                if format is decision_records.FORMAT:  # which has its own date
                    self._take(file, format, editions)
                elif format and format in _PROSE and project_documents([name]):
                    self._take(file, format, editions, is_dated_by_git=True)
        editions.finish()
        if not unread:
            editions.retract_deleted({format.name for format in _PROSE}, among=paths)
        return unread

    def flush(self) -> list[str]:
        """Write what is queued, and return the problems so far. The next read indexes it."""
        self._writer.flush()
        return self._writer.tally.problems

    def reply(self, *, wait_for_vectors: bool) -> Reply:
        lacks, tally = self._writer.finish(wait_for_vectors=wait_for_vectors), self._writer.tally
        lines = [f"Imported {counted(tally.imported, 'memory')}; already there: {tally.skipped:,}."]
        if self._read:
            lines.append(f"Read: {', '.join(f'{n} {name}' for name, n in self._read.items())}.")
        lines += [f"Made {counted(n, noun)} of them." for noun, n in (+tally.derived).items()]
        if tally.removed:
            lines.append(f"Retracted {tally.removed} that are no longer in their files.")
        if tally.refused:
            lines += [f"Refused {tally.refused}; mend them and import again:", *tally.problems]
        if passed_over := self._passed_over[:_PASSED_OVER_SHOWN]:
            lines.append(
                f"Passed over {counted(len(self._passed_over), 'file')} not laid out as decision "
                f"records, which --files imports as documents: {as_data(', '.join(passed_over))}"
            )
        lines += [*self._notes, *(f"degraded: {lack}" for lack in lacks)]
        data: dict[str, Any] = {"imported": tally.imported, "skipped": tally.skipped}
        data |= {"refused": tally.refused, "errors": tally.problems, "degraded": lacks}
        data |= {f"{noun}s": n for noun, n in (+tally.derived).items()}
        if passed_over:
            data["passed_over"] = passed_over
        if self._read or tally.removed:
            data |= {"removed": tally.removed, "formats": dict(self._read)}
        return Reply(data, "\n".join(lines), ok=not tally.refused)

    def _file(self, path: Path) -> None:
        path.stat()
        if self._context.is_ignored(path):
            raise InvalidInput(
                f"path: {path} is kept out by a .graphloreignore; take it out of there"
            )
        file = File(path, self._context)
        editions = EditionQueue(self._writer, self._context, path)
        try:
            format = self._formats[0] if self._is_forced else self._recognise(file)
            self._take(file, format or unrecognised(file), editions)
            editions.finish()
        except InvalidInput as error:
            raise InvalidInput(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None

    def _folder(self, folder: Path, formats: Sequence[Format]) -> bool:
        """Import a folder's files. Returns whether anything was read, retracted or refused."""
        only_records = formats == [decision_records.FORMAT]
        looked_for = _DOCUMENTS if only_records else formats
        suffixes = {suffix for format in looked_for for suffix in format.suffixes}
        editions = EditionQueue(self._writer, self._context, folder)
        others, record_folders = [], set()
        for path in files_in(folder, suffixes, self._context):
            if only_records and not decision_records.could_be_record(path):
                others.append(path)
                continue
            with self._refusing(path):
                file = File(path, self._context)
                format = self._recognise(file)
                if format and format in formats and file.suffix in format.suffixes:
                    self._take(file, format, editions)
                    record_folders.add(path.parent)
                else:
                    others.append(path)
        if only_records:
            self._passed_over += [
                path.relative_to(folder).as_posix()
                for path in others
                if decision_records.is_among_records(path, folder)
                or (path.parent in record_folders and decision_records.could_be_record(path))
            ]
        editions.finish()
        editions.retract_deleted({format.name for format in formats})
        return bool(self._read or self._writer.tally.removed or self._writer.tally.refused)

    @contextmanager
    def _refusing(self, path: Path) -> Iterator[None]:
        """A bad file is named in the reply, and the import goes on."""
        try:
            yield
        except (InvalidInput, OSError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            self._writer.tally.refuse(Problem(str(path), reason))

    def _recognise(self, file: File) -> Format | None:
        return next((format for format in self._known if format.recognises(file)), None)

    def _take(
        self, file: File, format: Format, editions: EditionQueue, *, is_dated_by_git: bool = False
    ) -> None:
        place = self._locate(file.path)
        if format.is_cited:
            place = place.model_copy(update={"format": format.name})

        def all_but_documents() -> Iterator[Item]:
            for item in format.read(file):
                if isinstance(item, Document):
                    document = dated_by_git(item, file.path) if is_dated_by_git else item
                    editions.add(self._edition(document, place))
                else:
                    yield item

        self._writer.add_all(all_but_documents(), place.fields())
        if format.is_cited:
            self._read[format.name] += 1

    def _edition(self, document: Document, place: FoundIn) -> Edition:
        try:
            return Edition.model_validate(
                {
                    "file": place,
                    "passages": document.passages,
                    "replaces": list(map(self._locate, document.replaces)),
                    "links": document.links,
                    "is_partial": document.is_partial,
                    "saved_at": document.saved_at,
                    "replaced_by": list(map(self._locate, document.replaced_by)),
                }
            )
        except ValidationError as error:
            raise InvalidInput(describe(error)) from None

    def _locate(self, path: Path) -> FoundIn:
        return locate(path, self._context.cache)


def _is_in_git(folder: Path) -> bool:
    """Also true for a bare repository, and for a checkout that git refuses to read."""
    has_checkout = (repository_root(folder.resolve()) / ".git").exists()
    return has_checkout or ask_git(folder, "rev-parse", "--git-dir") is not None


def _refuse_folder(folder: Path) -> None:
    try:
        run_git(folder, "rev-parse", "--git-dir")
    except InvalidInput as error:
        raise InvalidInput(
            f"{error}; and it holds no file of a format that `import` knows"
        ) from None
