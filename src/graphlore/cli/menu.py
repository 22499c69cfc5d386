"""How the commands are presented, and how one is found from what was typed."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import TypeVar

import click

import graphlore

HELP_OPTIONS = ["-h", "--help"]

FIRST = ("init", "remember", "recall", "console", "doctor", "demo")
# A command that is not named here is listed under "Other".
SECTIONS = {
    "Read": "brief show kept graph entities knows questions why impact output calls",
    "Write": "link pin unpin prefer feedback retract forget consolidate llm pause resume",
    "Code": "outline index stale confirm",
    "In and out": "import export share push signer",
    "Missions": "mission phase task finding inbox message agent handoff",
    "Audit": "verify log diff sessions replay audit trace anchor skill",
    "Serve": "serve key spool hook proxy",
    "Upkeep": "status usage whoami backup restore rebuild re-embed cypher",
}
# What other tools call it.
_SYNONYMS = {
    "recall": "ask find get query search",
    "remember": "add note save store",
    "forget": "delete erase remove rm",
    "kept": "list ls",
    "init": "install setup",
    "init --uninstall": "uninstall",
    "serve": "mcp start",
    "--version": "version",
}
_WHOLE_SENTENCE = 200


class Group(click.Group):
    """Commands in the order in which they were added, also by the names that MCP tools have."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        typed = args[0]
        paths = {" ".join(path): path for path, _ in walk(self) if path}
        if path := paths.get(typed.replace("_", " ")) or paths.get(typed.replace("_", "-")):
            args = [*path, *args[1:]]
        elif not (ctx.resilient_parsing or typed.startswith("-")):
            guesses = self.guess(typed.lower(), list(paths))
            meant = " or ".join(f"'{ctx.command_path} {guess}'" for guess in guesses)
            ctx.fail(f"No such command {typed!r}." + (f" Did you mean {meant}?" if meant else ""))
        return super().resolve_command(ctx, args)

    def guess(self, typed: str, paths: list[str]) -> list[str]:
        in_groups = [path for path in paths if path.endswith(f" {typed}")]
        return in_groups or get_close_matches(typed, paths, n=1)


class Menu(Group):
    """The top of the commands. Its help fits one screen."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        has_command = any(argument in self.commands for argument in args)
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if has_command:
                ctx.fail(f"Put {error.option_name} after the command's name.")
            raise

    def guess(self, typed: str, paths: list[str]) -> list[str]:
        by_meaning = [meant for meant, words in _SYNONYMS.items() if typed in words.split()]
        return by_meaning or super().guess(typed, paths)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        (title, first), *others = self.sections().items()
        self.format_section(title, first, formatter)
        with formatter.section("More commands"):
            formatter.write_dl([(title, ", ".join(names)) for title, names in others])
        click.Command.format_options(self, ctx, formatter)

    def format_section(self, title: str, names: list[str], formatter: click.HelpFormatter) -> None:
        rows = [(name, self.commands[name].get_short_help_str(_WHOLE_SENTENCE)) for name in names]
        with formatter.section(title):
            formatter.write_dl(rows)

    def sections(self) -> dict[str, list[str]]:
        wanted = {"Start here": FIRST} | {title: names.split() for title, names in SECTIONS.items()}
        found = {title: [n for n in names if n in self.commands] for title, names in wanted.items()}
        placed = {name for names in found.values() for name in names}
        return found | {"Other": [name for name in self.commands if name not in placed]}


M = TypeVar("M", bound=Menu)


def make_menu(kind: type[M]) -> M:
    menu = kind(
        "graphlore",
        help="Long-term memory for coding agents.",
        epilog="`graphlore help` describes them all, and `graphlore COMMAND --help` one.",
        context_settings={"help_option_names": HELP_OPTIONS, "max_content_width": 100},
    )
    return click.version_option(graphlore.__version__)(menu)


@click.command("help")
@click.argument("command", nargs=-1)
@click.pass_context
def help_(ctx: click.Context, command: tuple[str, ...]) -> None:
    """Describe every command, or one."""
    root = ctx.find_root()
    assert isinstance(root.command, Menu)
    if command:
        root.command.main([*command, "--help"], root.info_name)
    formatter = root.make_formatter()
    for title, names in root.command.sections().items():
        root.command.format_section(title, names, formatter)
    click.echo(formatter.getvalue(), nl=False)


def walk(
    command: click.Command, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], click.Command]]:
    """It and every command below it, each with the words that lead there."""
    yield path, command
    if isinstance(command, click.Group):
        for name, child in command.commands.items():
            yield from walk(child, (*path, name))
