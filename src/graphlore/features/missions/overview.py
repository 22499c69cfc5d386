"""The reply of `mission_status`: the state of the board, cut to a token budget."""

from collections.abc import Callable
from sqlite3 import Connection

from graphlore.features.missions import cards, rules
from graphlore.features.missions.context import Context
from graphlore.features.missions.evidence import proofs_of
from graphlore.features.missions.queries import agents, findings, missions, tasks
from graphlore.features.missions.records import Finding, Mission
from graphlore.log.event import Json
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.recall.hits import read_hit
from graphlore.reply import Reply
from graphlore.text.fence import as_data, fenced, to_json
from graphlore.text.tokens import clip, count_tokens

_MOST = 50  # of each sort
# Entries of each sort, and tokens for each entry's prose. The first that fits is taken.
_SIZES = ((_MOST, 150), (20, 80), (12, 50), (8, 35), (5, 25), (3, 20), (2, 15), (1, 12), (0, 8))
_LONGER = 3  # the objective, the checklist and handoffs get this many times the room

# Each list, with its heading and its line.
_SECTIONS: dict[str, tuple[str, Callable[[Json], str]]] = {
    "handoffs": ("Handoff", lambda card: cards.line(card["id"], [card["agent"]], card["text"])),
    "held": ("Held", cards.task_line),
    "ready": ("Ready", cards.task_line),
    "blocked": ("Blocked", cards.task_line),
    "findings": ("Accepted findings", cards.finding_line),
    "conflicts": ("Conflicts", lambda card: as_data(f"{card['key']}: {card['text']}")),
    "risks": ("Risks", lambda card: cards.line(card["id"], [card["risk"]], card["text"])),
}


def overview(context: Context, mission_id: str | None, budget: int, as_json: bool) -> Reply:
    with context.reading() as db:
        whole = _gather(context, db, mission_id)
    for most, tokens in _SIZES:
        data = _cut(whole, most, tokens)
        text = _as_text(data)
        if count_tokens(to_json(data) if as_json else text) <= budget:
            return Reply(data, text)
    least = {"id": whole["id"], "elided": True}
    return Reply(least, clip(f"Raise max_tokens. Next: {'; '.join(whole['next'])}.", budget))


def _gather(context: Context, db: Connection, mission_id: str | None) -> Json:
    every = missions.every(db)
    mission = missions.get(db, mission_id) if mission_id else next(iter(every), None)
    id = mission.id if mission else None
    accepted = [
        cards.judged_card(context, finding) | {"evidence": None, "why": None}
        for finding in findings.latest(db, findings.ACCEPTED, _MOST, id)
    ]
    conflicts = [
        group
        for group in findings.conflicts(db)
        if id is None or any(finding.mission == id for finding in group)
    ]
    counts = {standing: tasks.count(db, standing, mission) for standing in tasks.STANDINGS}
    listed = {
        standing: [
            cards.task_card(context, t) for t in tasks.standing(db, standing, _MOST, mission)
        ]
        for standing in tasks.UNFINISHED
    }
    info: Json = {
        "id": id,
        "state": mission and mission.state,
        "objective": mission and context.body_of(id).get("objective", FORGOTTEN_TEXT),
        "phase": mission and _phase(context, db, mission),
        "counts": counts,
        "handoffs": _handoffs(context, db, id),
        **{standing: listed[standing] for standing in ("held", "ready", "blocked")},
        "findings": [card for card in accepted if card["kind"] != "risk"],
        "conflicts": [_conflict(context, group) for group in conflicts[:_MOST]],
        "risks": _risks(context, db, listed, accepted),
        "to_review": findings.count(db, findings.UNDECIDED),
        "to_promote": findings.count(db, ["accepted"], id),
        "other_missions": [m.id for m in every if m.state == "active" and m != mission][:10],
    }
    totals = {name: counts.get(name, len(info[name])) for name in _SECTIONS}
    totals["findings"] += findings.count(db, findings.ACCEPTED, id) - len(accepted)
    return info | {"next": _next_steps(info), "totals": totals}


def _phase(context: Context, db: Connection, mission: Mission) -> Json | None:
    phases = missions.phases(db, mission.id)
    phase = rules.open_phase(phases)
    if phase is None or mission.state != "active":
        return None
    body, proofs = context.body_of(phase.id), proofs_of(context, db, phase)
    checklist = body.get("checklist") or [FORGOTTEN_TEXT] * phase.items
    return {
        "number": phase.number,
        "of": len(phases),
        "title": body.get("title", FORGOTTEN_TEXT),
        "checklist": [
            {"item": item, "text": text, "evidence": proofs.get(item, [])[-1:]}
            for item, text in enumerate(checklist, 1)
        ],
        "checkpoints": [earlier.checkpoint for earlier in phases if earlier.checkpoint][-3:],
        "later": [context.body_of(later.id).get("title", "") for later in phases[phase.number :]],
    }


def _handoffs(context: Context, db: Connection, mission: str | None) -> list[Json]:
    now = context.project.journal.present()
    hits = (read_hit(context.project, id, now) for id in missions.handoffs(db, mission, 10))
    return [
        {"id": hit.memory.id, "agent": hit.memory.event.agent, "text": hit.text}
        for hit in hits
        if hit and hit.is_current
    ][:3]


def _conflict(context: Context, group: list[Finding]) -> Json:
    claims = [cards.finding_card(context, finding) for finding in group[:5]]
    sides = [f"{clip(c['value'] or '', 15)} ({c['id']}, {c['state']})" for c in claims]
    values = list(dict.fromkeys(clip(claim["value"] or "", 15) for claim in claims))
    ids = [claim["id"] for claim in claims]
    return {"key": claims[0]["key"], "ids": ids, "values": values, "text": " or ".join(sides)}


def _risks(context: Context, db: Connection, listed: Json, accepted: list[Json]) -> list[Json]:
    def of_task(card: Json, risk: str) -> Json:
        notes = (
            context.body_of(entry.event).get("note") for entry in tasks.trail(db, card["id"], 3)
        )
        text = ": ".join(filter(None, [card["title"], next(filter(None, notes), None)]))
        return {"id": card["id"], "risk": risk, "text": text}

    risks = [
        {"id": card["id"], "risk": f"escalated by {card['from']}", "text": card["text"]}
        for card in cards.message_cards(context, agents.open_escalations(db)[:_MOST])
    ]
    risks += [of_task(card, "parked") for card in listed["parked"]]
    risks += [
        {"id": card["id"], "risk": f"found by {card['agent']}", "text": card["text"]}
        for card in accepted
        if card["kind"] == "risk" and not {"retracted", "superseded"}.intersection(card["flags"])
    ]
    for card in listed["held"] + listed["ready"]:
        if card["failures"]:
            risks.append(of_task(card, "has failed"))
        elif card["state"] == "ready" and tasks.get(db, card["id"]).lapses:
            risks.append(of_task(card, "lost its holder"))
    return risks


def _next_steps(info: Json) -> list[str]:
    """What to do next. It quotes no stored text, since it is shown outside the fence."""
    counts, phase = info["counts"], info["phase"]
    missing = [str(e["item"]) for e in phase["checklist"] if not e["evidence"]] if phase else []
    steps = [
        info["to_review"] and f"finding_review ({info['to_review']} waiting)",
        info["conflicts"] and "settle each conflict with finding_reject or finding_rollback",
        info["to_promote"] and f"finding_promote ({info['to_promote']} accepted)",
        counts["parked"] and f"task_retry or task_cancel ({counts['parked']} parked)",
        counts["ready"] and f"task_claim ({counts['ready']} ready)",
        counts["held"] and f"wait for the {counts['held']} held",
        missing and f"phase_check item {clip(', '.join(missing), 20)}",
        phase and "phase_close",
    ]
    return [step for step in steps if step] or ["mission_start or task_add"]


def _cut(whole: Json, most: int, tokens: int) -> Json:
    data = {name: value for name, value in whole.items() if name != "totals"}
    for name in _SECTIONS:
        each = tokens * _LONGER if name in ("handoffs", "conflicts") else tokens
        data[name] = [_compact(cards.shortened(card, each), most) for card in whole[name][:most]]
    data["objective"] = whole["objective"] and clip(whole["objective"], tokens * _LONGER)
    data["elided"] = {n: t - len(data[n]) for n, t in whole["totals"].items() if t > len(data[n])}
    if phase := whole["phase"]:
        # What still lacks evidence is the last to go.
        ranked = sorted(phase["checklist"], key=lambda entry: bool(entry["evidence"]))
        kept = ranked[: most * _LONGER]
        checklist = [
            cards.shortened(entry, tokens)
            | {"evidence": [clip(e, tokens) for e in entry["evidence"]]}
            for entry in sorted(kept, key=lambda entry: entry["item"])
        ]
        later = [clip(title, tokens) for title in phase["later"][:most]]
        data["phase"] = cards.shortened(phase, tokens) | {"checklist": checklist, "later": later}
        if left_out := len(phase["checklist"]) - len(checklist):
            data["elided"]["checklist"] = left_out
    return data


def _compact(card: Json, most: int) -> Json:
    files = {"files": card["files"][:most]} if "files" in card else {}
    return {name: value for name, value in (card | files).items() if value}


def _as_text(data: Json) -> str:
    lines = ["No mission has been started."]
    if data["id"]:
        lines = [as_data(f"Mission {data['id']} ({data['state']}): {data['objective']}")]
    if phase := data["phase"]:
        lines.append(as_data(f"Phase {phase['number']} of {phase['of']}: {phase['title']}"))
        for entry in phase["checklist"]:
            mark, proof = ("x", f" ({entry['evidence'][0]})") if entry["evidence"] else (" ", "")
            lines.append(as_data(f"{entry['item']}. [{mark}] {entry['text']}{proof}"))
        lines += [as_data(f"Then: {'; '.join(phase['later'])}")] * bool(phase["later"])
        lines += [f"Checkpoints: {', '.join(phase['checkpoints'])}"] * bool(phase["checkpoints"])
    counts = ", ".join(f"{count} {name}" for name, count in data["counts"].items() if count)
    lines.append(f"Tasks: {counts or 'none'}")
    for name, (heading, as_line) in _SECTIONS.items():
        lines += [f"{heading}:", *map(as_line, data[name])] if data[name] else []
    elided = ", ".join(f"{count} {name}" for name, count in data["elided"].items())
    closing = [
        f"Next: {'; '.join(data['next'])}.",
        elided and f"Left out: {elided}; raise max_tokens.",
        data["other_missions"] and f"Also active: {', '.join(data['other_missions'])}.",
    ]
    return "\n".join([fenced(lines), *filter(None, closing)])
