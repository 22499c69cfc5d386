"""What a command says when it fails: the cause, and then what to try."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

import click

from graphlore.cli import INTERRUPTED
from graphlore.errors import GraphloreError, IndexDamaged, LogError, StoreUnavailable

_ANOTHER_HOME = "If it is in Graphlore's home, GRAPHLORE_HOME can name another folder."
_FOR_A_FILE = {
    (errno.EACCES, errno.EPERM, errno.EROFS): f"Check its owner and permissions. {_ANOTHER_HOME}",
    (errno.EEXIST, errno.ENOTDIR): f"Move the file that is where a folder belongs. {_ANOTHER_HOME}",
    (errno.ENOSPC, errno.EDQUOT): "Free some space on that disk, and run it again.",
    (errno.ENOENT,): "Check the path, and that the current folder still exists.",
}


@contextmanager
def explaining_failures() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # `head` has read enough, and click leaves quietly
    except (GraphloreError, OSError) as error:
        raise click.ClickException("\n".join(filter(None, [str(error), _advice(error)]))) from error
    except KeyboardInterrupt:
        click.echo("\nInterrupted. What was written is kept; run it again to go on.", err=True)
        raise click.exceptions.Exit(INTERRUPTED) from None


def _advice(error: Exception) -> str | None:
    """What to try after an error of the file system or the store, which any command can meet."""
    cause = error.__cause__ or error
    for numbers, advice in _FOR_A_FILE.items():
        if isinstance(cause, OSError) and cause.errno in numbers:
            return advice
    if isinstance(error, LogError | StoreUnavailable | IndexDamaged | OSError):
        return "Try 'graphlore doctor', which checks each part."
    return None
