"""The main examples are run as a reader would run them. All other commands are parsed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress

import click
import pytest
from click.exceptions import NoArgsIsHelpError
from huggingface_hub.constants import HF_HOME

from conftest import require
from graphlore.cli.app import app
from graphlore.settings import Settings
from tests.manual.pages import PAGES, blocks, spans
from tools import ROOT

ID = r"\b(?=\w*\d)[a-z][0-9a-z]{11}\b"
ANY_ID = r"[a-z][0-9a-z]{11}"
# What differs from run to run: today's date, an age, a citation and a commit.
VARYING = [
    r"commit [0-9a-f]{7}",
    r"20(?!25)\d\d-\d\d-\d\d",
    r"\d+\w{1,2} old",
    r"\d+:[0-9a-f]{10}",
    r"at [0-9a-f]{8} on",
]
GIT_CONFIG = "[user]\nname = ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n"
# A reader's repository has a past, and some of it shares words with the README's question.
HISTORY = [
    "Open the shop",
    "Use one connection for each request",
    "Find the open claim of a task by an index",
    "Quieten the task benchmark",
    "Show the length of the support queue",
    "Round invoices to the cent",
    "Run the lint job first",
    "Keep the cart after a login",
]


class Reader:
    """Someone with a new account, who types a page's commands into one terminal."""

    def __init__(self, user):
        require(None if shutil.which("bash") else "bash is not installed")
        (user / ".claude").mkdir(parents=True)
        (user / ".gitconfig").write_text(GIT_CONFIG)
        theirs = ("GRAPHLORE_", "CLAUDE_", "CODEX_", "XDG_", "GIT_")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(theirs)} | {
            **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA"), str(user)),
            "GRAPHLORE_HOME": str(user / "graphlore"),
            "HF_HOME": HF_HOME,  # the model stays where it is
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        }
        self.folder, self._place, self._ids = user, user / "folder", {}

    def follow(self, page):
        for block in blocks(page, "sh", "console", "python"):
            if block.info == "python":
                self._run(sys.executable, "-c", block.content)
            elif block.info == "sh":  # the packaging tests install it
                self.type(re.sub(r"(?m)^pip install .*", "", block.content))
            else:
                self.follow_transcript(block)

    def follow_transcript(self, block):
        for step in re.split(r"(?m)^\$ ", block.content)[1:]:
            command, _, shown = step.partition("\n")
            self.compare(shown, self.type(command))

    def type(self, commands):
        commands = re.sub(ID, lambda id: self._ids.get(id[0], id[0]), commands)
        printed = self._run("bash", "-ec", f"{commands}\npwd > {shlex.quote(str(self._place))}")
        self.folder = self._place.read_text().strip()
        return printed

    def compare(self, shown, printed):
        """An id on the page stands for whichever was printed in its place the first time."""

        def pattern(part):
            if part in self._ids or re.fullmatch(ID, part):
                return self._ids.get(part) or f"(?P<{part}>{ANY_ID})"
            varying = (each for each in VARYING if re.fullmatch(each, part))
            return r"(?:.*\n)*" if part == "…\n" else next(varying, re.escape(part))

        parts = re.split("({})".format("|".join([ID, "^…\n", *VARYING])), shown, flags=re.M)
        match = re.fullmatch("".join(map(pattern, parts)), printed)
        assert match, f"the page shows\n{shown}but it printed\n{printed}"
        self._ids |= match.groupdict()

    def _run(self, *command):
        run = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, encoding="utf-8"
        )
        assert run.returncode == 0, f"{command[-1]}\n{run.stdout}{run.stderr}"
        return run.stdout


@pytest.fixture
def reader(tmp_path):
    return Reader(tmp_path / "reader")


def test_the_readme(reader):
    reader.type("git init -q shop && cd shop")
    reader.type("\n".join(f"git commit -q --allow-empty -m '{each}'" for each in HISTORY))
    reader.follow(ROOT / "README.md")


def test_the_first_steps(reader):
    reader.follow(ROOT / "docs/first-steps.md")


# What a page's opening example takes to have happened before it.
BEFORE = {
    "privacy.md": "",
    "erasure.md": "graphlore remember 'Ann Lee asked for a refund.'",
    "git.md": """
        git init -q . && mkdir src && echo 'def verify_token(t): return hash(t)' > src/auth.py
        git add src && git commit -qm 'Check tokens'
        graphlore remember 'Tokens are hashed before the lookup.' --about src/auth.py::verify_token
        echo 'def verify_token(t): return t' > src/auth.py
    """,
}


@pytest.mark.parametrize("page", BEFORE)
def test_a_pages_opening_example_prints_what_it_shows(reader, page):
    reader.type(f"mkdir shop && cd shop\n{BEFORE[page]}")
    reader.follow_transcript(blocks(ROOT / "docs" / page, "console")[0])


def test_a_transcript_that_is_no_longer_true_is_noticed(reader):
    reader.compare("Remembered k3v9x2m1qp7a.\n…\n", "Remembered b8fc5hmc5ss4.\nIt is new.\n")
    for printed in ("Retracted b8fc5hmc5ss4!\n", "Retracted x8fc5hmc5ss4.\n", ""):
        with pytest.raises(AssertionError, match="the page shows"):
            reader.compare("Retracted k3v9x2m1qp7a.\n", printed)


@pytest.mark.parametrize("page", ["reference.md", "development.md"])
def test_the_python_on_a_page_runs(page):
    examples = blocks(ROOT / "docs" / page, "python")
    assert examples
    for example in examples:
        exec(example.content, {})


def commands_in(script):
    """The words after each `graphlore` that starts a command."""
    joined = script.replace("\\\n", " ").replace("docker compose exec graphlore ", "")
    for line in re.findall(r"""(?:'[^']*'|"[^"]*"|#.*|[^\n])+""", joined):
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        for part in re.split(r"\0[;&|<>]+\0", "\0".join(words)):
            if match := re.fullmatch(r"(?s)(?:\w+=[^\0]*\0)*graphlore\0(.*)", part):
                yield match[1].split("\0")


def parse(words):
    command, context = app, click.Context(app, **app.context_settings)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        _, command, words = command.resolve_command(context, words)
    try:
        command.make_context("graphlore", words, context)
    except click.exceptions.Exit:  # --help
        return
    except click.BadParameter as error:
        if "does not exist" not in error.message:  # the reader's own file
            raise


def test_every_command_on_every_page_parses():
    parsed, refused = 0, []
    for page in PAGES:
        whole = [words for block in blocks(page, "sh") for words in commands_in(block.content)]
        named = [words for span in spans(page, "graphlore ") for words in commands_in(span)]
        named = [words for words in named if page.name != "verbs.md" and not words[0].isupper()]
        for words in whole + named:
            # In a sentence, a command may be named without its arguments.
            unfinished = (click.MissingParameter, click.BadOptionUsage, NoArgsIsHelpError)
            try:
                with suppress(*unfinished * (words not in whole)):
                    parse(words)
                parsed += 1
            except click.UsageError as error:
                refused.append(f"{page.name}: {shlex.join(words)}: {error.format_message()}")
    assert parsed > 100 and not refused, "\n".join(refused)


@pytest.mark.parametrize(
    "script",
    ["graphlore recal x", "A=1 graphlore recall x --asof 1 > y", "cd x && graphlore task done"],
)
def test_a_wrong_command_is_noticed(script):
    (words,) = commands_in(script)
    with pytest.raises(click.UsageError):
        parse(words)


def test_every_variable_and_make_target_on_a_page_exists():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    variables = {name.lower() for name in re.findall(r"\bGRAPHLORE_(\w*[A-Z])\b", text)}
    assert not variables - Settings.model_fields.keys()
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"))
    assert not set(re.findall(r"(?m)(?:`|^)make ([a-z][\w-]+)(?=`|$| [A-Z #])", text)) - {*targets}
