"""Sealed bundles: grants, their expiry, and destroyed keys."""

import json
from datetime import UTC, datetime

import pytest

from graphlore import Forbidden, InvalidInput
from graphlore.features.bundles import encryption
from graphlore.features.bundles.bundle import sign_entries
from graphlore.features.bundles.signers.keys import PrivateKey, new_seeds
from tests.features.bundles.test_bundles import listed

TEXTS = {"decision": "Use Celery.", "gotcha": "Mind the VPN.", "fact": "Salaries are in hr.db."}


@pytest.fixture
def team(person, tmp_path):
    ana, ben, cy = map(person, ("ana", "ben", "cy"))
    for kind, text in TEXTS.items():
        ana.remember(text, kind=kind)
    for name, memory in (("ben", ben), ("cy", cy)):
        memory.signer_show(to=tmp_path / f"{name}.key")
        ana.signer_pin(name, tmp_path / f"{name}.key")
    return ana, ben, cy


def leaves(path):
    return [json.loads(line)["leaf"] for line in path.read_bytes().splitlines()[1:]]


def test_one_bundle_gives_different_people_different_parts(team, tmp_path):
    (ana, ben, cy), file = team, tmp_path / "sealed"
    ana.export_create(file, seal=True)
    signed = leaves(file)
    assert not any(word in file.read_text() for word in (*TEXTS, *TEXTS.values()))
    assert ben.export_verify(file)["ok"]
    with pytest.raises(Forbidden, match="no grant"):
        ben.import_(file)

    ana.export_grant(file, "ben", kind=["decision", "gotcha"])
    ana.export_grant(file, "cy", index=2)
    assert leaves(file) == signed
    assert listed(cy, file) == [TEXTS["fact"]]
    result = ben.import_(file)
    assert (result["imported"], result["closed"]) == (2, 1)

    ben.export_disclose(file, tmp_path / "part", kind="gotcha")
    assert listed(ben, tmp_path / "part") == [TEXTS["gotcha"]]
    assert cy.signer_show()["fingerprint"] not in (tmp_path / "part").read_text()

    ana.export_revoke(file, "ben")
    with pytest.raises(Forbidden):
        listed(ben, file)
    assert listed(cy, file) == [TEXTS["fact"]]


def test_destroying_keys_erases_a_record_and_leaves_the_signature(team, tmp_path):
    (ana, ben, _), file = team, tmp_path / "sealed"
    ana.export_create(file, recipient="ben")
    keys = json.loads(file.read_bytes().splitlines()[3])["keys"].values()
    with pytest.raises(InvalidInput, match="say which"):
        ana.export_destroy(file)
    assert ana.export_destroy(file, kind="fact") == {"destroyed": [2]}
    assert len(keys) == 2 and not any(key in file.read_text() for key in keys)
    assert listed(ana, file) == listed(ben, file) == [TEXTS["decision"], TEXTS["gotcha"]]
    checked = ben.export_verify(file)
    assert (checked["ok"], checked["complete"], checked["destroyed"]) == (True, True, 1)


def test_a_grant_that_is_passed_on_ends_no_later(team, tmp_path):
    (ana, ben, _), file = team, tmp_path / "sealed"
    with pytest.raises(InvalidInput, match="has passed"):
        ana.export_create(file, recipient="ben", expires="2020-01-01")
    ana.export_create(file, recipient="ben", expires="2999-01-01")
    assert ben.export_grant(file, str(tmp_path / "cy.key"))["expires_at"].startswith("2999-01-01")


@pytest.fixture
def sealed():
    key = PrivateKey(new_seeds())
    bundle, opened = encryption.seal(key, "p", [{"text": "a"}, {"text": "b"}])
    return (
        key,
        bundle,
        encryption.grant(bundle, opened, key.public, datetime(2999, 1, 1, tzinfo=UTC)),
    )


def test_an_expiry_is_kept_and_cannot_be_edited(sealed):
    key, bundle, grant = sealed
    assert len(encryption.contents(bundle, [key]).opened) == 2
    late = encryption.contents(bundle, [key], datetime(2999, 1, 1, tzinfo=UTC))
    assert (late.opened, late.problems) == ([], ["a grant to you expired at 2999-01-01T00:00:00Z"])
    del grant["expires_at"]
    assert "altered" in encryption.contents(bundle, [key]).problems[0]


def test_a_record_opens_only_at_its_place_even_if_signed_anew(sealed):
    key, bundle, grant = sealed
    entries = [e | {"leaf": e["leaf"] | {"index": n}} for n, e in enumerate(bundle.entries[::-1])]
    moved = sign_entries(key, "p", bundle.manifest["id"], entries, sealed=True)
    moved.header["grants"] = [grant]
    found = encryption.contents(moved, [key])
    assert (found.opened, len(found.problems)) == ([], 2)
