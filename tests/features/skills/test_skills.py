"""No skill here is ever run."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore import InvalidInput, LogError, NotFound
from graphlore.features.skills import folder as folders
from graphlore.features.skills import hooks
from graphlore.hooks import settings
from tests.features.sessions.agent import Agent
from tests.hooks.test_command import hook

posix = pytest.mark.skipif(os.name != "posix", reason="links and pipes need POSIX")


@pytest.fixture
def skill(tmp_path):
    folder = tmp_path / "My Work" / "skills" / "tidy"
    (folder / "scripts").mkdir(parents=True)
    (folder / "SKILL.md").write_text("Run scripts/tidy.sh.\n")
    (folder / "scripts" / "tidy.sh").write_text("echo tidy\n")
    return folder


@pytest.fixture
def operator():
    with graphlore.open() as opened:
        yield opened


def decisions(home):
    (segment,) = home.glob("projects/graphlore-skills-*/log/*.jsonl")
    return segment, [json.loads(line) for line in segment.read_bytes().splitlines()[1:]]


def test_a_skill_cannot_change_unseen(operator, skill):
    assert operator.skill_check(skill)["problems"] == ["it was never admitted"]
    assert operator.skill_admit(skill)["state"] == "admitted"
    assert operator.skill_check(skill / "SKILL.md", project="another")["ok"]
    (skill / "scripts" / "tidy.sh").write_text("echo TIDY\n")
    (skill / "SKILL.md").rename(skill / ".hidden")
    changes = ["added: .hidden", "removed: SKILL.md", "changed: scripts/tidy.sh"]
    assert operator.skill_check(skill)["problems"] == changes
    assert operator.skill_admit(skill)["changes"] == changes
    assert operator.skill_check(skill)["ok"]


def test_quarantine_and_allowing_are_on_the_record(operator, skill, home):
    (script := skill / "scripts" / "more.sh").write_text('eval "$a"\neval "$b"\n')
    found = operator.skill_admit(skill)
    assert (found["state"], len(found["findings"])) == ("quarantined", 2)
    assert script.exists() and operator.skill_check(skill)["problems"] == ["it is in quarantine"]
    with pytest.raises(NotFound):
        operator.skill_allow(skill, "eval", why="all of them")
    assert not operator.skill_allow(skill, "eval:scripts/more.sh:1", why="a is ours")["ok"]
    assert operator.skill_allow(skill, "eval:scripts/more.sh", why="b is too")["ok"]
    (skill / "SKILL.md").write_text("Another file changes.")
    assert len(operator.skill_admit(skill)["allowed"]) == 2

    script.write_text('eval "$c"\n')
    with pytest.raises(InvalidInput, match="not scanned as it is now"):
        operator.skill_allow(skill, "eval:scripts/more.sh:1", why="unseen")
    assert not operator.skill_admit(skill)["ok"]
    assert operator.skill_list()["skills"][0]["state"] == "quarantined"

    segment, events = decisions(home)
    assert " ".join(event["type"].removeprefix("skill.") for event in events) == (
        "quarantined refused allowed quarantined allowed admitted admitted quarantined"
    )
    assert events[2]["body"]["why"] == "a is ours"
    assert operator.verify(project="graphlore-skills")["ok"]
    assert operator.status(project="graphlore-skills")["degraded"] == []
    segment.write_bytes(b"".join(segment.read_bytes().splitlines(keepends=True)[:-1]))
    with pytest.raises(LogError, match="cut off"):
        operator.skill_check(skill)


@posix
def test_links_pipes_and_odd_names(operator, skill, tmp_path):
    (skill / "out").symlink_to(tmp_path)
    (skill / "loop").symlink_to("loop")
    (skill / "notes.txt").write_text("eval x")
    (skill / "run.sh").symlink_to("notes.txt")
    (skill / "a\n\x1b.rb").touch()
    os.mkfifo(skill / "pipe")
    found = {finding["id"] for finding in operator.skill_admit(skill)["findings"]}
    assert found == {"link-out:out", "eval:run.sh:1", "unscanned:pipe", "unscanned:a\\n\\x1b.rb"}


def test_a_skill_over_the_limit_is_refused(operator, skill, monkeypatch):
    operator.skill_admit(skill)
    monkeypatch.setattr(folders, "MAX_BYTES", 25)
    with pytest.raises(InvalidInput, match="over the limit"):
        operator.skill_admit(skill)
    assert not operator.skill_check(skill)["ok"]


def test_no_words_around_a_skills_script_hide_it(skill):
    noise = st.text("'\"\\`$(){}[]*?~;|&#\0\n/. cd", max_size=12)

    @given(noise, noise)
    def is_found(before, after):
        words = hooks._words(f"{before} tidy/scripts/tidy.sh {after}")
        relative = [word for word in words if not word.startswith(("/", ".."))]
        assert skill / "scripts" / "tidy.sh" in hooks._paths(relative, skill.parent)

    is_found()


def test_the_hook_is_off_by_default(skill):
    assert not Agent(skill.parents[1]).before("Bash", command="sh skills/tidy/scripts/tidy.sh").deny


def test_the_hook_blocks_when_in_doubt(operator, skill, home, monkeypatch):
    monkeypatch.setenv("GRAPHLORE_SKILL_GATE", "true")
    agent = Agent(skill.parents[1])

    def denial(command):
        return agent.before("Bash", command=command).deny

    runs = [
        "sh skills/tidy/scripts/tidy.sh",
        f"sh '{skill}/scripts/tidy.sh'",
        "(cd skills && cd tidy && make)",
        "sh sk*/t?dy/scripts/*.sh",
        "bash -c 'sh sk\"\"ills/tidy/scripts/tidy.sh'",
        "echo $(skills/tidy/scripts/tidy.sh) '",
    ]
    assert [command for command in runs if "never admitted" not in denial(command)] == []
    assert not denial("ls skills && echo \"$HOME\" $(date) '\0'")
    operator.skill_admit(skill)
    assert not any(map(denial, runs))
    assert "computed" in denial('sh "skills/$NO_SUCH_NAME/run.sh"')
    assert "computed" in denial("sh $(pwd)/skills/tidy/scripts/tidy.sh")

    (skill / "SKILL.md").unlink()
    assert "removed: SKILL.md" in denial(runs[0])
    segment, _ = decisions(home)
    segment.write_bytes(segment.read_bytes().replace(b"tidy.sh", b"tidy.py"))
    assert "damaged" in denial(runs[0])


@pytest.mark.parametrize(
    ("content", "is_on"),
    [
        (b"skill_gate = true\r\nagent = 'unclosed", True),
        (b"\xef\xbb\xbfSKILL_GATE = True", True),
        ("skill_gate = true".encode("utf-16"), True),
        (b"[hooks_section]\n  skill_gate = true  # not false", True),
        (b"skill_gate = 0", False),
        (b"skill_gate = false\nagent = 'unclosed", False),
        (b"# skill_gate = true\nagent = 'unclosed", False),
    ],
)
def test_a_slip_in_the_settings_leaves_the_gate_as_it_was_asked_for(tmp_path, content, is_on):
    (tmp_path / "config.toml").write_bytes(content)
    assert settings.is_gating_skills(tmp_path) == is_on


def test_a_denial_names_the_settings_that_cannot_be_read(skill, home):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text("skill_gate = true\nagent = 'unclosed")
    command = {"command": "sh scripts/tidy.sh"}
    done = hook(Agent(skill), "PreToolUse", tool_name="Bash", tool_input=command)
    answer = json.loads(done.stdout)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny"
    assert "config.toml" in answer["permissionDecisionReason"]
