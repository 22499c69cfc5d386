"""`skill show`: why a skill stands as it does."""

from graphlore.errors import NotFound
from graphlore.features.skills.decisions import Decisions, name_of
from graphlore.features.skills.verbs import SKILL_GROUP, Folder
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb


@verb("folder", effect="reads", reach="local", group=SKILL_GROUP)
def skill_show(call: Call, arguments: Folder) -> Reply:
    """Show a skill's open findings as of its last scan, without scanning it again."""
    known = Decisions(call.workspace.settings.home, call.agent).skills()
    skill = known.get(name_of(arguments.folder)) or known.get(name_of(arguments.folder.resolve()))
    if skill is None:
        raise NotFound(f"folder: {arguments.folder} was never scanned; run `skill admit` on it")
    state = "admitted" if skill.is_admitted else "quarantined"
    data = {"folder": skill.folder, "state": state, "files": len(skill.files), "cite": skill.cite}
    lines = [f"{state.capitalize()} {skill.folder}: {len(skill.files)} files."]
    lines += [f"  {finding.id}  {finding.reason}" for finding in skill.open_findings]
    findings = [finding._asdict() for finding in skill.open_findings]
    return Reply(data | {"findings": findings}, "\n".join(lines))
