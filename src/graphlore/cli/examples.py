"""What `--help` shows of a command in use. A test checks that each one parses."""

import inspect

import click

from graphlore.cli.menu import walk

# By the words that lead to the command.
EXAMPLES = {
    "": [
        "init",
        'remember "Jobs go through Celery." --kind decision',
        'recall "What runs our background jobs?"',
    ],
    "init": ["init --dry-run", "init --client claude-code --client codex", "init --uninstall"],
    "remember": [
        'remember "Jobs go through Celery." --kind decision --key job-queue',
        'remember "Run the migrations first." --kind gotcha --about src/db.py',
        'remember "Staging is frozen." --ttl 7d',
        "remember - < notes.txt",
    ],
    "recall": [
        'recall "What runs our background jobs?"',
        'recall "token lifetime" --as-of 2024-05-08',
        'recall "flaky tests" --kind gotcha --limit 3 --json',
        "recall - < traceback.txt",
    ],
    "brief": ["brief", 'brief "the billing migration" --max-tokens 300'],
    "show": ["show tf14etmg0sfp", "show src/db.py"],
    "link": ["link worker depends-on Redis"],
    "retract": ['retract tf14etmg0sfp --why "It never shipped"'],
    "forget": ["forget tf14etmg0sfp", "forget --entity Ada --preview"],
    "kept": ["kept --origin captured --limit 50"],
    "import": ["import .", "import docs --files", "import memories.jsonl"],
    "verify": ["verify", "verify 12:4f3ffc3665"],
    "cypher": ["cypher", 'cypher "MATCH (m:Memory {scope: \\$scope}) RETURN count(m)"'],
    "serve": ["serve", "serve --http 127.0.0.1:8000"],
    "key create": ["key create ada --project shop", "key create ci --all-projects --right read"],
    "backup": ["backup memory.zip"],
    "restore": ["restore memory.zip --replace"],
}


def add_examples(top: click.Command) -> None:
    for path, command in walk(top):
        if examples := EXAMPLES.get(" ".join(path)):
            lines = "\n".join(f"  graphlore {example}" for example in examples)
            # After \b, click leaves a paragraph's lines as they are.
            command.help = f"{inspect.cleandoc(command.help or '')}\n\n\b\nExamples:\n{lines}"
