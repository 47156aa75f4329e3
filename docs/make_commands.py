"""Write commands.md from the commands' own help: python docs/make_commands.py"""

import re
import textwrap
from collections import defaultdict
from pathlib import Path

from cyclopts import App
from cyclopts.argument import Argument

from fewlabels.cli import make_app

PAGE = Path(__file__).with_name("commands.md")
INTRODUCTION = """\
# Commands

<!-- Made by make_commands.py from the commands' help. Edit that, and run it again. -->

`fewlabels COMMAND --help` prints the same as this page. Wherever a command takes items, they may be
[a table](files.md#items), [images, slides or multiplex cells](images.md), or [bags](files.md#bags). A fault in the
input prints one message and exits with a status other than 0. Progress goes to standard error.
"""


def page() -> str:
    """The page: a section for each command, and then each group of options that several of them share."""
    app = make_app()
    commands = {name: app[name] for name in app if not name.startswith("-")}
    groups = {name: _groups(command) for name, command in commands.items()}
    takers = defaultdict(list)
    for name, its_groups in groups.items():
        for group in its_groups.items():
            takers[group].append(name)
    shared = {group: names for group, names in takers.items() if len(names) > 1 and group[0]}

    parts = [INTRODUCTION, _wrapped(" · ".join(f"[`{name}`](#{name})" for name in commands))]
    for name, command in commands.items():
        own = [row for group in groups[name].items() if group not in shared for row in group[1]]
        links = [
            f"[{title.lower()}](#{_anchor(title)})" for title, rows in groups[name].items() if (title, rows) in shared
        ]
        also = f" Shared options: {'; '.join(links)}." if links else ""
        summary = command.help.partition("Parameters\n")[0]
        parts += [f"## {name}\n", _wrapped(f"`{_usage(name, command)}`: {summary}{also}"), _table(own)]
    parts.append("## Shared options\n")
    for (title, rows), names in shared.items():
        parts += [f"### {title}\n", _wrapped(f"For {', '.join(f'`{name}`' for name in names)}."), _table(rows)]
    return "\n".join(parts)


def _arguments(command: App) -> list[Argument]:
    return [argument for argument in command.assemble_argument_collection(parse_docstring=True) if argument.show]


def _groups(command: App) -> dict[str, tuple[str, ...]]:
    """The table's rows for each titled group of options. The command's own have the empty title."""
    groups: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for argument in _arguments(command):
        title = argument.parameter.group[0].name
        groups["" if title in ("Arguments", "Parameters") else title] += (_row(argument),)
    return groups


def _usage(name: str, command: App) -> str:
    words = ["fewlabels", name]
    for argument in _arguments(command):
        word = _names(argument)[0]
        if argument.required:
            words.append(word)
        elif not word.startswith("-"):
            words.append(f"[{word}]")
    return " ".join(words)


def _names(argument: Argument) -> list[str]:
    """Each spelling, with what follows an option."""
    more = "..." if argument.token_count()[1] else ""
    if not argument.name.startswith("-"):
        return [argument.name + more]
    hint = str(argument.hint)
    kind = "PATH" if "Path" in hint else "NUMBER" if "float" in hint else "N" if "int" in hint else "TEXT"
    value = "\\|".join(argument.get_choices() or [kind])
    # The app turns off the negatives that cyclopts would invent, but for those that an option names itself.
    *others, last = *argument.parameter.name, *(argument.parameter.negative or ())
    return [*others, last if "bool" in hint else f"{last} {value}{more}"]


def _row(argument: Argument) -> str:
    default = argument.field_info.default
    shown = argument.show_default and not argument.required and not isinstance(default, bool)
    meaning = " ".join(argument.parameter.help.split()) + (f" Default: `{default}`." if shown else "")
    meaning = re.sub(r"(?<![\w-])--[a-z-]+", r"`\g<0>`", meaning)
    return f"| {', '.join(f'`{name}`' for name in _names(argument))} | {meaning} |\n"


def _table(rows: list[str] | tuple[str, ...]) -> str:
    return "| Argument | Meaning |\n|---|---|\n" + "".join(rows)


def _wrapped(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 120, break_long_words=False, break_on_hyphens=False) + "\n"


def _anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
