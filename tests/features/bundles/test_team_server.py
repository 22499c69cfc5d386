"""With GRAPHLORE_SERVER set: the log is there, and files and keys are here."""

import pytest

from graphlore import Forbidden
from tests.features.bundles.test_bundles import hits, listed
from tests.remote.team_server import Server, files_holding


def test_bundles_and_timestamps_work_through_a_team_server(person, authority, tmp_path):
    with Server(tmp_path, anchor_ca=authority.ca) as server:
        rights = {"ana": "admin", "ben": "write", "cy": "read"}
        ana, ben, cy = (
            person(name, **server.settings(server.key(name, right, None)), **authority.settings)
            for name, right in rights.items()
        )
        ana.remember("The canary is yellow.")
        ana.remember("A private canary.", private=True)

        file = cy.export_create(tmp_path / "bundle", private=True, query="canary")["file"]
        assert listed(cy, file) == ["The canary is yellow."]
        assert cy.export_verify(file)["pinned_as"] == "me"
        assert not (server.home / "signers").exists()
        with pytest.raises(Forbidden):
            cy.import_(file)
        assert ben.import_(file, project="other")["imported"] == 1
        assert hits(ben, "canary", project="other") == {"The canary is yellow.": ["foreign"]}

        ana.export_create(tmp_path / "all", unsigned=True)
        assert ana.import_(tmp_path / "all", project="copy")["imported"] == 2
        assert list(hits(ben, "canary", project="copy")) == ["The canary is yellow."]

        with pytest.raises(Forbidden):
            ben.anchor()
        ana.anchor(save=tmp_path / "saved")
        assert cy.verify()["timestamps"][0]["checked"]
        assert cy.anchor(check=tmp_path / "saved")["ok"]

    (skill := tmp_path / "tidy").mkdir()
    (skill / "SKILL.md").write_text("Tidy up.")
    assert ben.skill_admit(skill)["ok"] and ben.skill_check(skill)["ok"]
    assert files_holding(server.home, "skill.admitted") == []
