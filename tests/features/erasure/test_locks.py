"""An erasure holds up only another of the same project, and a restore."""

from concurrent.futures import ThreadPoolExecutor

import graphlore
from graphlore.features.erasure import runner, verbs
from graphlore.runtime.backup import back_up, restore
from tests.features.erasure.test_forget_all import CANARY, traces


def test_other_projects_and_previews_go_on(home, lore, monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "_LOCK_SECONDS", 0)
    id = lore.remember(f"The {CANARY} sings")["id"]
    back_up(home, tmp_path / "backup.zip")
    restoring = []

    def meanwhile(*arguments):
        monkeypatch.setattr(verbs, "carry_out", runner.carry_out)
        with graphlore.open("other") as other, graphlore.open() as same:
            other.forget(other.remember("The walrus goes")["id"])
            assert same.forget(id, preview=True)["preview"]["events"] == [id]
        restoring.append(pool.submit(restore, tmp_path / "backup.zip", home, replace=True))
        return runner.carry_out(*arguments)

    monkeypatch.setattr(verbs, "carry_out", meanwhile)
    with ThreadPoolExecutor() as pool:
        lore.forget(id)
    assert restoring[0].result().set_aside and traces(home) == []
