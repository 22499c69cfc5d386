"""Bundles, timestamps, skills, audits and erasure."""

import graphlore
from tests.features.timestamps.authority import Authority

SKILL = {"tidy/SKILL.md": "# Tidy\n", "tidy/run.py": "import os\n\nos.system(input())\n"}


def play(stage):
    kept = stage.folder / "files"  # these go with the home
    kept.mkdir()
    _bundles(stage, kept)
    _timestamps(stage, kept)
    _skills(stage)

    stage.call("remember", text="The courier is Wombat Freight.", session="friday")
    stage.call("forget", entity="Wombat", preview=True)
    stage.call("forget", entity="Wombat")
    stage.ask_later("recall", query="Wombat")

    stage.call("replay", session="monday")
    stage.ask_later("replay", session="monday")
    stage.call("audit", file=stage.folder / "audit.json")
    stage.call("log", limit=100)
    stage.call("diff", since="2024-03-01")


def _bundles(stage, kept):
    theirs, their_key = stage.folder / "supplier.bundle", stage.folder / "supplier.key"
    with graphlore.open("supplier", home=stage.folder / "supplier") as supplier:
        supplier.remember("Pallets arrive on Tuesdays.")
        supplier.export_create(theirs)
        supplier.signer_show(to=their_key)
    stage.call("signer_pin", name="mistake", file=their_key)
    stage.call("signer_unpin", name="mistake")
    stage.call("signer_pin", name="supplier", file=their_key)
    stage.call("import", path=theirs)
    stage.ask_later("recall", query="When do pallets arrive?")

    signed, sealed = kept / "signed.bundle", kept / "sealed.bundle"
    stage.call("signer_show")
    stage.call("export_create", file=signed, kind=["decision"])
    stage.call("export_create", file=sealed, kind=["decision"], seal=True)
    stage.call("export_create", file=kept / "unsigned.jsonl", kind=["decision"], unsigned=True)
    stage.call("export_disclose", file=signed, to=kept / "part.bundle", index=[1])
    stage.call("export_grant", file=sealed, recipient="supplier")
    stage.call("export_revoke", file=sealed, recipient="supplier")
    stage.call("export_destroy", file=sealed, index=[0])
    stage.call("signer_rotate")
    stage.call("signer_list")
    stage.ask_later("signer_list")
    for name in ("signed", "sealed", "part"):
        stage.ask_later("export_verify", file=f"files/{name}.bundle", pinned=True)
        stage.ask_later("export_list", file=f"files/{name}.bundle")
    stage.call("export_list", file=sealed)
    stage.ask_later("import", path="files/unsigned.jsonl", project="copy")


def _timestamps(stage, kept):
    (stage.folder / "authority").mkdir()
    with Authority(stage.folder / "authority").serving() as authority:
        given = {"authority": authority.url, "ca": str(authority.ca)}
        stage.call("anchor", save=str(kept / "log.anchor"), **given)
        stage.call("anchor", file=kept / "signed.bundle", **given)
    (kept / "authority.pem").write_bytes(authority.ca.read_bytes())
    stage.call("anchor", check=str(kept / "log.anchor"), ca=given["ca"])
    stage.call("export_verify", file=kept / "signed.bundle", ca=given["ca"])
    stage.ask_later("anchor", check="files/log.anchor", ca="files/authority.pem")


def _skills(stage):
    stage.write(SKILL)
    stage.call("skill_admit", folder="tidy")
    stage.call("skill_show", folder="tidy")
    stage.call("skill_check", folder="tidy")
    stage.call("skill_allow", folder="tidy", finding="shell-call:run.py", why="It is ours.")
    stage.call("skill_check", folder="tidy")
    stage.call("skill_list")
    stage.ask_later("skill_list")
