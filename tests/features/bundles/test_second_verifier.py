"""examples/verify_bundle.py, which knows only the docs, agrees with us."""

import json
import re
import subprocess
import sys
from pathlib import Path
from runpy import run_path

import pytest

import graphlore

SCRIPT = Path(__file__).parents[3] / "examples/verify_bundle.py"
verify = run_path(str(SCRIPT))["verify"]


@pytest.fixture
def ours(tmp_path):
    """A whole bundle and a sealed one, a disclosure of each, and their signer."""
    with graphlore.open() as memory:
        for n in range(7):
            memory.remember(f"Đường {n} → 𝄞\u2028is shut", about=["road"], meta={"n": n / 3})
        for name, seal in (("whole", False), ("sealed", True)):
            made = memory.export_create(tmp_path / name, seal=seal)
            memory.export_disclose(tmp_path / name, tmp_path / f"{name}-part", index=[0, 3, 6])
        memory.export_destroy(tmp_path / "sealed", index=[1])
    return made["signer"]


def test_it_accepts_our_bundles_and_refuses_them_once_changed(ours, tmp_path):
    for name, records in {"whole": 7, "sealed": 7, "whole-part": 3, "sealed-part": 3}.items():
        path = tmp_path / name
        assert verify(path) == {"fingerprint": ours, "records": records, "complete": records == 7}
        text = path.read_text("utf-8")
        header, first, second, *rest = text.strip().split("\n")
        respelled = [json.dumps(json.loads(line)) for line in (header, first, second, *rest)]
        path.write_bytes("\r\n\r\n".join(respelled).encode("utf-8-sig"))
        assert verify(path)["records"] == records

        def zeroed(member, text=text):
            """Its last value, with the length kept."""
            start = text.rindex(f'"{member}":"') + len(member) + 4
            return f"{text[:start]}{'0' * 16}{text[start + 16 :]}"

        for changed, step in (
            (re.sub('"ml_dsa_65":"[^"]*"}}', '"ml_dsa_65":""}}', text), "1"),
            (text.replace('"project":"test"', '"project":"shop"'), "2"),
            (zeroed("ed25519"), "2"),
            (zeroed("ml_dsa_65"), "2"),
            ("\n".join([header, second, first, *rest]), "4"),
            (zeroed("key_sha256" if "sealed" in name else "text"), "[56]"),
            ("\n".join([header, first, second, *rest[:-1]]), "6"),
        ):
            path.write_bytes(changed.encode())
            with pytest.raises(ValueError, match=f"step {step}"):
                verify(path)


def test_it_runs_without_graphlore(ours, tmp_path):
    assert not re.search(r"(?m)^\s*(from|import) graphlore", SCRIPT.read_text("utf-8"))

    def run(signer):
        command = [sys.executable, SCRIPT, tmp_path / "whole", signer]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert json.loads(run(ours).stdout)["complete"]
    refused = run("0" * 64)
    assert (refused.returncode, refused.stderr.strip()) == (1, "Refused: another key signed it")
