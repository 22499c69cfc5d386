"""`export create`, `verify`, `list` and `disclose`."""

from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from graphlore.errors import InvalidInput, LogError, NotFound
from graphlore.features.bundles import encryption, lossless
from graphlore.features.bundles.bundle import Bundle, Entry, sign
from graphlore.features.bundles.encryption import Opened
from graphlore.features.bundles.groups import EXPORT_GROUP
from graphlore.features.bundles.pages import ExportRecords
from graphlore.features.bundles.records import Selection, flattened, has_ended
from graphlore.features.bundles.reports import inspect, open_contents
from graphlore.features.bundles.signers.verbs import keychain_of
from graphlore.features.bundles.verifier import NotIntact, read_bundle
from graphlore.features.memory.recall import recall
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.settings import Place
from graphlore.text.fence import as_data, fenced
from graphlore.text.plurals import counted
from graphlore.util.output_files import require_new, write_lines
from graphlore.util.validation import Moment, Names, Query, decode_if_json

_PREVIEW_CHARS = 200


class Create(Selection):
    file: Place
    query: Query | None = Field(None, description="Only what `recall` finds for this")
    limit: int = Field(10, ge=1, le=200, description="The most hits of --query")
    private: bool = Field(False, description="Put your private memories in a bundle too")
    unsigned: bool = Field(False, description="Plain JSON Lines, which import back unchanged")
    seal: bool = Field(False, description="Encrypt each record; you can open them all")
    recipient: Names = Field((), description="Seal, and grant all to this pinned key or key's file")
    expires: Moment | None = Field(None, description="When the recipients' grants end")


@verb("file", effect="writes", reach="local", group=EXPORT_GROUP)
def export_create(call: Call, arguments: Create) -> Reply:
    """Write memories to a signed bundle. It never holds forgotten ones, or others' private ones."""
    is_sealed = arguments.seal or bool(arguments.recipient)
    if arguments.unsigned and is_sealed:
        raise InvalidInput("unsigned: only a signed bundle can be sealed; leave it out")
    if arguments.expires and not arguments.recipient:
        raise InvalidInput("expires: it ends a grant, so name a --recipient")
    encryption.require_future(arguments.expires)
    require_new(arguments.file)
    project = call.project_name or call.workspace.default_project
    records = ExportRecords(
        call,
        _filters(call, arguments),
        arguments.private or arguments.unsigned,
        with_events=arguments.unsigned,
    )
    data: Json = {"file": str(arguments.file)}
    if arguments.unsigned:
        write_lines(arguments.file, lossless.lines(project, records))
        data["events"] = records.events
        manner = "unsigned" + f", with {counted(records.events, 'event')}" * bool(records.events)
    else:
        bundle = _bundle(call, arguments, project, records, is_sealed)
        bundle.save(arguments.file)
        data |= {"root": bundle.manifest["root"], "signer": bundle.signer, "sealed": is_sealed}
        manner = f"{'sealed and ' * is_sealed}signed by {bundle.signer}"
    lines = [f"Wrote {counted(records.count, 'record')} to {arguments.file}, {manner}."]
    if records.private_left_out:
        left_out = counted(records.private_left_out, "private record")
        lines.append(f"Left out {left_out}; --private adds them.")
    lines += [f"degraded: {lack}" for lack in records.lacks]
    data |= {"records": records.count, "private_left_out": records.private_left_out}
    return Reply(data | {"degraded": records.lacks}, "\n".join(lines))


def _filters(call: Call, arguments: Create) -> Json:
    if arguments.query is None:
        return arguments.filters()
    asked = {"query": arguments.query, "limit": arguments.limit, "history": not arguments.current}
    asked |= {"kind": arguments.kind[0]} if len(arguments.kind) == 1 else {}
    found = recall.call(call.workspace, asked | {"project": call.project_name, "format": "json"})
    hits = [] if found.data["confidence"] == "unlikely" else found.data["hits"]
    if not (ids := [hit["id"] for hit in hits if hit["id"] in (arguments.id or [hit["id"]])]):
        reasons = "".join(f"; {lack}" for lack in found.data["degraded"] or ["try other words"])
        raise NotFound(f"nothing was exported: nothing is known about the query{reasons}")
    return arguments.filters() | {"id": ids}


def _bundle(
    call: Call, arguments: Create, project: str, records: ExportRecords, is_sealed: bool
) -> Bundle:
    keychain = keychain_of(call)
    recipients = [keychain.keys_named(name)[-1] for name in arguments.recipient]
    flat = list(map(flattened, records))
    if records.lacks:
        raise LogError(f"nothing was signed: {records.lacks[0]}")
    key = keychain.current()
    if not is_sealed:
        return sign(key, project, flat)
    bundle, opened = encryption.seal(key, project, flat)
    encryption.grant(bundle, opened, key.public, None)
    for recipient in recipients:
        encryption.grant(bundle, opened, recipient, arguments.expires)
    return bundle


class Verify(Arguments):
    file: Place
    pinned: bool = Field(False, description="Also fail unless a pinned key signed it")
    signer: Names = Field(
        (), description="Also fail unless this fingerprint, name or key's file did"
    )
    ca: Place | None = Field(None, description="The anchors' root; by default GRAPHLORE_ANCHOR_CA")


@verb("file", effect="reads", reach="local", group=EXPORT_GROUP)
def export_verify(call: Call, arguments: Verify) -> Reply:
    """Check that a bundle is intact, and say whose key signed it. It needs no home and no store."""
    expected = set[str]().union(*map(keychain_of(call).fingerprints_named, arguments.signer))
    try:
        report = inspect(call, arguments.file, arguments.ca or call.workspace.settings.anchor_ca)
    except NotIntact as error:
        data = {"ok": False, "intact": False, "pinned": False, "problem": str(error)}
        return Reply(data, str(error), ok=False)
    if report.bundle.signer in expected and report.pinned_as is None:
        report = replace(report, pinned_as="the one that you named")
    problem = None
    if expected and report.bundle.signer not in expected:
        problem = "That is not the signer that you named."
    elif arguments.pinned and report.pinned_as is None:
        problem = "If you trust it, pin it with `graphlore signer pin`."
    text = "\n".join([*report.lines(), *filter(None, [problem])])
    return Reply({"ok": not problem, **report.as_json(), "problem": problem}, text, not problem)


def _listed(value: object) -> object:
    value = decode_if_json(value, list)
    return value if isinstance(value, list | tuple) else [value]


class Part(Selection):
    """Some of a bundle's records."""

    file: Place
    index: Annotated[tuple[int, ...], BeforeValidator(_listed)] = Field(
        (), description="Only the record at this place, as `export list` shows it"
    )

    def chosen(self, call: Call, bundle: Bundle) -> list[Opened]:
        places = set(self.index)
        chosen = [
            each
            for each in open_contents(call, bundle).opened
            if (not places or each.entry["leaf"]["index"] in places) and self.matches(each.record)
        ]
        if not chosen:
            raise NotFound("no record that you can open matches; see `export list`")
        return chosen

    def chosen_entries(self, call: Call, bundle: Bundle) -> list[Entry]:
        """The selected entries. Those selected only by index need not be opened."""
        if self.filters():
            return [each.entry for each in self.chosen(call, bundle)]
        if not self.index:
            raise InvalidInput("say which records: --id, --index, --kind, --session or a time")
        by_place = {entry["leaf"]["index"]: entry for entry in bundle.entries}
        if missing := set(self.index) - by_place.keys():
            raise NotFound(f"index: the bundle has no record {min(missing)}; see `export list`")
        return [by_place[index] for index in sorted(set(self.index))]


@verb("file", effect="reads", reach="local", group=EXPORT_GROUP)
def export_list(call: Call, arguments: Part) -> Reply:
    """Show the records of a bundle that you can open, without importing them."""
    report = inspect(call, arguments.file)
    chosen = arguments.chosen(call, report.bundle)
    records = [{**each.record, "index": each.entry["leaf"]["index"]} for each in chosen]
    text = "\n".join([*report.lines(), fenced(list(map(_preview, records)))])
    return Reply({"bundle": report.as_json(), "records": records}, text)


def _preview(record: Json) -> str:
    tags = [
        record["index"],
        record.get("id"),
        str(record.get("at", record.get("recorded_at")))[:10],
    ]
    tags += [record.get("kind"), *["ended"] * has_ended(record), *{"private"} & record.keys()]
    text = str(record.get("text"))
    cut = " …" * (len(text) > _PREVIEW_CHARS)
    return as_data(f"[{' '.join(map(str, tags))}] {text[:_PREVIEW_CHARS]}{cut}")


class Disclose(Part):
    to: Place


@verb("file", "to", effect="writes", reach="local", group=EXPORT_GROUP)
def export_disclose(call: Call, arguments: Disclose) -> Reply:
    """Write some of a bundle's records to a new file. Each has a proof that it was signed, and of
    the rest only their number shows."""
    require_new(arguments.to)
    bundle = read_bundle(arguments.file)
    subset = bundle.disclose(arguments.chosen_entries(call, bundle))
    subset.save(arguments.to)
    count, size = len(subset.entries), bundle.manifest["size"]
    data = {"file": str(arguments.to), "records": count, "size": size}
    return Reply(data, f"Wrote {count} of {counted(size, 'record')} to {arguments.to}.")
