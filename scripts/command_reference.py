"""Write docs/commands.md from the commands' own help."""

import inspect
from pathlib import Path

from typer.main import get_command

from annotation_site.cli import app

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

Results go to standard output, and notes and progress to standard error. A mistake exits non-zero with its
place and remedy. Commands that use the database take `--data DIR`: see [deployment](deployment.md#settings).
"""


def describe(name, command):
    if subcommands := getattr(command, "commands", None):
        return "\n".join(describe(f"{name} {sub}", each) for sub, each in subcommands.items())
    summary, _, examples = inspect.cleandoc(command.help).partition("\b")
    parameters = [parameter for parameter in command.params if parameter.name != "data"]
    arguments = [(p.metavar or p.name.upper()) for p in parameters if p.param_type_name == "argument"]
    lines = [f"## {' '.join([name, *arguments])}", "", summary.strip(), ""]
    if options := [p for p in parameters if p.param_type_name == "option"]:
        lines += ["| Option | Meaning |", "|---|---|", *map(option_row, options), ""]
    if commands := [line.strip() for line in examples.splitlines() if line.startswith("  ")]:
        lines += ["```sh", *commands, "```", ""]
    return "\n".join(lines)


def option_row(option):
    names = " ".join(filter(None, ["/".join(option.opts + option.secondary_opts), option.metavar]))
    shown = option.show_default if isinstance(option.show_default, str) else option.default
    default = f" Default: {shown}." if shown and not option.is_flag else ""
    cells = f"`{names}`", ((option.help or "") + " Required." * option.required + default).strip()
    return "| {} | {} |".format(*(cell.replace("|", "\\|") for cell in cells))


def page():
    return "\n".join([INTRODUCTION, *(describe(*entry) for entry in get_command(app).commands.items())])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
