"""Choosing a named query, giving it parameters and printing rows. None of it needs Neo4j."""

import csv
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import graphlore
from graphlore.text.tables import as_csv

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("query", "arguments", "complaint"),
    [
        ("why-fil", {}, "no query is called 'why-fil'; there are agents, "),
        ("why-file", {}, "needs file .* --set file="),
        ("why-file", {"set": "path=a.py"}, "no parameter 'path'; it takes file"),
        ("why-file", {"set": "a.py"}, "NAME=VALUE"),
        ("why-file", {"parameters": {"file": ["a.py"]}}, "file: should be text"),
        ("agents", {"set": "scope=theirs"}, "no parameter 'scope'"),
        ("hot-spots", {"set": "since=banana"}, "since: "),
        ("stale-decisions", {"set": "commits=-1"}, "commits: should be a whole number"),
        ("agents", {"csv": True}, "not both"),
        ("agents.cypher", {}, "needs Neo4j"),
    ],
)
def test_a_bad_request_is_refused_by_name(query, arguments, complaint):
    with graphlore.open() as memory, pytest.raises(graphlore.InvalidInput, match=complaint):
        memory.cypher(query, **arguments)


def cells(*values):
    return list(csv.reader(io.StringIO(as_csv(["=name"], [values]), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", "  =1", "＝1"])
def test_a_spreadsheet_runs_no_cell(text):
    assert cells(text) == [["'=name"], [f"'{text}"]]


def test_other_cells_come_back_as_they_were():
    values = ['a,"b";=c\nĐường', -1, 2.5, None, ["x"], True]
    assert cells(*values)[1] == [values[0], "-1", "2.5", "", '["x"]', "true"]


def test_the_wheel_carries_every_query(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    (site / "graphlore/store/neo4j/cypher/agents.cypher").write_text("// From the wheel?")
    listing = subprocess.check_output(
        [sys.executable, "-m", "graphlore", "cypher", "--json"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
    )
    questions = {query["name"]: query["question"] for query in json.loads(listing)["queries"]}
    assert questions.keys() == {file.stem for file in ROOT.glob("cypher/*.cypher")}
    assert questions["agents"] == "From the wheel?"
