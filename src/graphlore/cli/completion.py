"""`graphlore completion`."""

import click
from click.shell_completion import shell_complete

VARIABLE = "_GRAPHLORE_COMPLETE"  # a shell sets it when it asks


@click.command(no_args_is_help=True)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete commands and options.

    \b
    For bash 4.4 or later, add to ~/.bashrc:
      eval "$(graphlore completion bash)"
    For zsh, add to ~/.zshrc, after compinit:
      eval "$(graphlore completion zsh)"
    For fish, add to ~/.config/fish/config.fish:
      graphlore completion fish | source
    """
    shell_complete(ctx.find_root().command, {}, "graphlore", VARIABLE, f"{shell}_source")
