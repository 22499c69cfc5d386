"""Tells whether a shell command passed or failed, or that this is not known.

An exit code of 0 says nothing about a command before `| tail`, `|| true` or `; echo`. Such a
command is judged by what it printed, and passes only if its own summary says so.
"""

import re

from graphlore.hooks import shell
from graphlore.hooks.event import Outcome
from graphlore.hooks.shell import PIPES, Command

COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"

_STOPPED = (-1, 124, 130, 143)  # by the client, by `timeout`, by Ctrl-C, by SIGTERM
_OUTPUT_CHARS = 20_000
_SUMMARY_LINES = 12
_LABEL = r"(?m)^(?:\[[\w:.-]{1,40}\] |[\w./@-]{1,60} \w{1,20}: )?[ \t]*+"  # of a task runner
_COUNT = r"\b[1-9]\d{0,5}"
# A verdict on the whole run, wherever it stands.
_FAILED = (
    rf"{_LABEL}(?:(?:--- )?FAIL(?:ED|URE)?\b|not ok \d|[#ℹ] fail [1-9]|npm (?:ERR!|error)"
    rf"|make(?:\[\d+\])?: \*\*\*|ERROR task failed|{_COUNT} issues?:|Failed!|BUILD FAIL)"
    rf"|(?:{_COUNT} (?:failed|failing|failures|errors)|\b1 (?:failure|error))\b"
    r"(?! (?!test|found|generated|during)[a-z]{4})"  # as in a test's name: "logs 2 errors once"
    r"|test result: FAILED|^ *[1-9]\d{0,5} fail$"
    r"|\b(?:Failures|Errors|Failed): +[1-9]|ELIFECYCLE|\berror TS\d|error: could not compile"
)
# A passing test may log these too, so they count only if no summary follows.
_ERROR = (
    rf"{_LABEL}(?:[\w.]{{0,80}}(?:Error|Exception)(?: \[\w+\])?:|(?:error|fatal|panic|ERROR)"
    r"(?:\[\w+\])?:|E {3}|Traceback \(|Segmentation fault)"
    r"|: (?:fatal )?error\b|command not found|No module named| panicked at "
)
_CUT_SHORT = r"KeyboardInterrupt|(?m:^(?:Killed|Terminated|Aborted)\b)"
_PASSED = (
    rf"{_LABEL}(?:OK(?: \(.*)?$|PASS$|ok +\t\S+\t(?!.*no tests)|[#ℹ] fail 0$|0 issues\.|Passed!"
    r"|All checks passed|Success: no issues|BUILD SUCCESS|Build succeeded"
    r"|Finished `?\w+`? (?:profile|\[)|✓ (?:built in|Compiled successfully))"
    rf"|{_COUNT} (?:passed|passing)\b|test result: ok|\b0 failures\b"
)
# These show text from elsewhere, such as the log of a CI run.
_RELAYS = r"(?:gh|curl|wget|journalctl|git|sqlite3|(?:docker(?: compose)?|kubectl) logs)(?: |$)"


def outcome_of(line: str, output: str, exit_code: int | None) -> Outcome:
    """Judge a command line that ran to its end. `exit_code` is None if the client gave none."""
    commands = shell.commands(line)
    hidden = _hidden(commands)
    if exit_code in _STOPPED:
        return "unknown"
    found_no_match = exit_code == 1 and hidden and commands[-1].program in ("grep", "egrep", "rg")
    if exit_code and not found_no_match:
        return "failed"
    if exit_code == 0 and not hidden:
        return "passed"
    if any(command.then == "&" for command in commands):
        return "unknown"
    output = re.sub(COLOUR, "", output[-_OUTPUT_CHARS:]).replace("\r", "").rstrip()
    in_doubt = _working(commands) if exit_code is None else hidden
    if len(in_doubt) == 1 and (code := _echoed_code(commands[in_doubt[0] :], output)) is not None:
        return outcome_of("", "", code)
    if all(_shows_other_text(commands[n]) for n in in_doubt):
        return "unknown"
    outcome = _by_output(output, line)
    # One summary speaks for one command, and only if no filter has cut off what followed it.
    is_whole = len(in_doubt) == 1 and _shows_the_end(commands[in_doubt[0] + 1 :], output)
    return "unknown" if outcome == "passed" and not is_whole else outcome


def _working(commands: list[Command]) -> list[int]:
    """The positions of the commands that the line was run for."""
    meant = [n for n, command in enumerate(commands) if not command.is_plumbing]
    return [n for n in meant if not (commands[n].only_looks or commands[n].written)] or meant


def _hidden(commands: list[Command]) -> list[int]:
    """The positions of the working commands that can fail while the line exits with 0."""
    options = [word for each in commands if each.program == "set" for word in each.words]
    stops_at_errors = any(re.fullmatch(r"-\w*e\w*|errexit", option) for option in options)
    goes_on = ("||", "&") if stops_at_errors else ("||", "&", ";")
    last = max((n for n, each in enumerate(commands) if each.then in goes_on), default=-1)
    pipes = () if "pipefail" in options else PIPES
    return [
        n
        for n in _working(commands)
        if n <= last or commands[n].then in pipes or commands[n].program == "!"
    ]


def _echoed_code(commands: list[Command], output: str) -> int | None:
    """The exit code that a line such as `make; echo "exit: $?"` printed."""
    if len(commands) != 2 or commands[0].then != ";" or commands[1].program != "echo":
        return None
    before, mark, after = " ".join(commands[1].words[1:]).partition("$?")
    echoed = rf"(?m)^{re.escape(before)}(\d{{1,3}}){re.escape(after)}\Z"
    return int(found[1]) if mark and (found := re.search(echoed, output)) else None


def _shows_other_text(command: Command) -> bool:
    is_editing = bool(command.written)
    return command.only_looks or is_editing or bool(re.match(_RELAYS, " ".join(command.words[:3])))


def _by_output(output: str, line: str) -> Outcome:
    if re.search(_FAILED, output):
        return "failed"
    if re.search(_CUT_SHORT, output):
        return "unknown"
    for number, row in enumerate(reversed(output.split("\n"))):
        if re.search(_ERROR, row):
            return "failed"
        is_echoed = row.strip() in line
        if number < _SUMMARY_LINES and not is_echoed and re.search(_PASSED, row):
            return "passed"
    return "unknown"


def _shows_the_end(following: list[Command], output: str) -> bool:
    for command in following:
        if command.program == "head":
            count = re.fullmatch(r"(?:-n ?|-)(\d{1,9})", " ".join(command.words[1:]) or "-10")
            if not count or output.count("\n") + 3 >= int(count[1]):  # blank lines get trimmed
                return False
        elif not (command.is_plumbing or command.program in ("tail", "tee", "cat")):
            return False
    return True
