"""How the commands are presented, and how one is found from what was typed."""

import inspect
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any, TypeVar

import click

import graphlore

HELP_OPTIONS = ["-h", "--help"]


# The order of the help's sections. A section that is not named here comes last.
_SECTIONS = (
    "Start here",
    "Read",
    "Write",
    "Code",
    "In and out",
    "Missions",
    "Audit",
    "Serve",
    "Upkeep",
)
_OPTION_SYNONYMS = {"uninstall": "init --uninstall", "version": "--version"}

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

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.section_of: dict[str, str] = {}  # by command
        self.synonyms = dict(_OPTION_SYNONYMS)  # what to suggest for another tool's word

    def place(self, command: click.Command, section: str, synonyms: Iterable[str] = ()) -> None:
        """Add a command, under a section of the help."""
        name = str(command.name)
        self.add_command(command)
        self.section_of[name] = section
        self.synonyms |= dict.fromkeys(synonyms, name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        has_command = any(argument in self.commands for argument in args)
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if has_command:
                ctx.fail(f"Put {error.option_name} after the command's name.")
            raise

    def guess(self, typed: str, paths: list[str]) -> list[str]:
        return [self.synonyms[typed]] if typed in self.synonyms else super().guess(typed, paths)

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
        found: dict[str, list[str]] = {title: [] for title in _SECTIONS}
        for name in self.commands:
            found.setdefault(self.section_of.get(name, "Other"), []).append(name)
        return {title: names for title, names in found.items() if names}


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


def add_examples(command: click.Command, path: str, examples: Iterable[str]) -> None:
    """End a command's help with examples. Each is what follows `graphlore PATH`."""
    if lines := [f"  {' '.join(filter(None, ['graphlore', path, each]))}" for each in examples]:
        # After \b, click leaves a paragraph's lines as they are.
        command.help = "\n".join(
            [inspect.cleandoc(command.help or ""), "", "\b", "Examples:", *lines]
        )
