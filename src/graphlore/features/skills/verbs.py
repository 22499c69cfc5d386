"""`graphlore skill`. Only the CLI offers these, so that an agent cannot admit its own skills."""

from pathlib import Path

from pydantic import Field

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.skills.check import check, differences, problems_of
from graphlore.features.skills.decisions import Decisions, Finding, Skill, name_of
from graphlore.features.skills.folder import printable, read_folder, skill_folder
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, Group, verb
from graphlore.settings import Place
from graphlore.text.plurals import counted
from graphlore.util.validation import Query

SKILL_GROUP = Group("skill", "Scan a skill, and notice when it changes.", "Audit")

_CODE_CHARS = 400


class Folder(Arguments):
    folder: Place


@verb("folder", effect="writes", reach="local", group=SKILL_GROUP)
def skill_admit(call: Call, arguments: Folder) -> Reply:
    """Scan a skill, and admit or quarantine it. Either way its files are recorded, and none is
    run, moved or deleted."""
    from graphlore.features.skills.scan import scan_skill

    folder, decisions = skill_folder(arguments.folder), _decisions(call)
    if not (files := read_folder(folder)):
        raise InvalidInput(
            f"folder: {folder} holds no file; name the one with the skill's SKILL.md"
        )
    findings = scan_skill(files)
    with decisions.chain.lock.held():
        skill = decisions.about(folder) or Skill(name_of(folder))
        before, skill.files, skill.findings = skill.files, decisions.macs(files), findings
        decisions.decide(skill)
    return _outcome(skill, differences(before, skill.files) if before else [])


class Allow(Folder):
    finding: Query
    why: Query = Field(description="Your reason, for the record; required")


@verb("folder", "finding", effect="writes", reach="local", group=SKILL_GROUP)
def skill_allow(call: Call, arguments: Allow) -> Reply:
    """Allow a finding, on the record. FINDING is RULE:FILE:LINE as `admit` printed it, or RULE:FILE
    for all such in the file. It lapses when the file changes."""
    folder, decisions = skill_folder(arguments.folder), _decisions(call)
    wanted = arguments.finding.strip()
    with decisions.chain.lock.held():
        skill = decisions.about(folder)
        if skill is None or skill.files != decisions.macs(read_folder(folder)):
            raise InvalidInput(f"{folder} was not scanned as it is now; run `skill admit` first")
        named = [
            finding
            for finding in skill.open_findings
            if wanted in (finding.id, f"{finding.id.partition(':')[0]}:{finding.file}")
        ]
        if not named:
            raise NotFound(f"finding: {wanted!r} is not open; `skill admit` lists those that are")
        decisions.allow(skill, named, arguments.why)
        decisions.decide(skill)
    return _outcome(skill, [])


@verb("folder", effect="writes", reach="local", group=SKILL_GROUP)
def skill_check(call: Call, arguments: Folder) -> Reply:
    """Fail unless a skill is exactly as it was admitted."""
    folder = skill_folder(arguments.folder)
    problems, name = check(_decisions(call), folder), name_of(folder)
    verdict = f"Refused {name}:" if problems else f"{name} is as it was admitted."
    data = {"ok": not problems, "folder": name, "problems": problems}
    return Reply(data, "\n  ".join([verdict, *problems]), ok=not problems)


@verb(effect="reads", reach="local", group=SKILL_GROUP)
def skill_list(call: Call, arguments: Arguments) -> Reply:
    """List the skills that were admitted or quarantined, and say which have changed since."""
    decisions = _decisions(call)
    skills = [_standing(decisions, skill) for skill in decisions.skills().values()]
    lines = [f"{skill['standing']:11}  {skill['folder']}" for skill in skills]
    return Reply({"skills": skills}, "\n".join(lines) or "No skill has been scanned yet.")


@verb("folder", effect="reads", reach="local", group=SKILL_GROUP)
def skill_show(call: Call, arguments: Folder) -> Reply:
    """Show a skill's open findings as of its last scan, each with its line of code."""
    decisions = _decisions(call)
    known = decisions.skills()
    skill = known.get(name_of(arguments.folder)) or known.get(name_of(arguments.folder.resolve()))
    if skill is None:
        raise NotFound(f"folder: {arguments.folder} was never scanned; run `skill admit` on it")
    data, scanned = _standing(decisions, skill), _as_scanned(decisions, skill)
    findings = [each._asdict() | {"code": _code_of(each, scanned)} for each in skill.open_findings]
    lines = [
        f"{data['standing'].capitalize()} {skill.folder}: {counted(len(skill.files), 'file')}."
    ]
    lines += [f"  {change}" for change in data["changes"]]
    for finding in findings:
        lines.append(f"  {finding['id']}  {finding['reason']}")
        lines += [f"    {finding['code']}"] if finding["code"] else []
    return Reply(data | {"files": len(skill.files), "findings": findings}, "\n".join(lines))


def _standing(decisions: Decisions, skill: Skill) -> Json:
    """`state` is the last decision. `standing` is `changed` if the gate now refuses it anyway."""
    changes = problems_of(decisions, Path(skill.folder), skill) if skill.is_admitted else []
    decided = {"folder": skill.folder, "state": _state(skill), "cite": skill.cite}
    return decided | {"standing": "changed" if changes else _state(skill), "changes": changes}


def _as_scanned(decisions: Decisions, skill: Skill) -> dict[str, list[bytes]]:
    """The lines of those files with open findings that have not changed since the scan."""
    wanted = {finding.file for finding in skill.open_findings}
    try:
        files = [file for file in read_folder(Path(skill.folder)) if file.name in wanted]
    except InvalidInput:
        return {}
    macs = decisions.macs(files)
    return {
        f.name: f.content.split(b"\n") for f in files if macs[f.name] == skill.files.get(f.name)
    }


def _code_of(finding: Finding, scanned: dict[str, list[bytes]]) -> str | None:
    """The line that a finding names, with invisible characters spelt out."""
    number = finding.id.partition(f":{finding.file}:")[2]
    lines = scanned.get(finding.file, [])
    if not (number.isdecimal() and 0 < int(number) <= len(lines)):
        return None
    line = lines[int(number) - 1].decode(errors="replace").expandtabs(4).strip()
    code = "".join(each if each.isprintable() else printable(each) for each in line[:_CODE_CHARS])
    return code + "…" * (len(line) > _CODE_CHARS)


def _decisions(call: Call) -> Decisions:
    return Decisions(call.workspace.settings.home, call.agent)


def _state(skill: Skill) -> str:
    return "admitted" if skill.is_admitted else "quarantined"


def _outcome(skill: Skill, changes: list[str]) -> Reply:
    still_open = skill.open_findings
    open_ids = {finding.id for finding in still_open}
    allowed = [finding.id for finding in skill.findings if finding.id not in open_ids]
    lines = [f"{_state(skill).capitalize()} {skill.folder}: {counted(len(skill.files), 'file')}."]
    lines += [f"  {change}" for change in changes]
    lines += [f"  allowed: {id}" for id in allowed]
    lines += [f"  {finding.id}  {finding.reason}" for finding in still_open]
    if still_open:
        lines.append("Mend these, or run `graphlore skill allow FOLDER FINDING --why REASON`.")
    data = {
        "ok": skill.is_admitted,
        "folder": skill.folder,
        "state": _state(skill),
        "files": len(skill.files),
        "changes": changes,
        "findings": [finding._asdict() for finding in still_open],
        "allowed": allowed,
        "cite": skill.cite,
    }
    return Reply(data, "\n".join(lines), ok=skill.is_admitted)
