"""The terminal: text, tables, JSON and progress. Nothing printed here is read as markup."""

import json
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from .. import Progress

WIDTH = 80


class Jsonable(Protocol):
    def to_json(self) -> Any: ...


R = TypeVar("R", bound=Jsonable)


def printable(text: object) -> str:
    """The text with each control character, which could steer a terminal, spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    """Print text, wrapped between words, so that hashes and paths stay whole."""
    console = Console(stderr=stderr, soft_wrap=True)
    for line in text.split("\n"):
        indent = " " * (len(line) - len(line.lstrip(" -")))
        wrapped = textwrap.fill(
            printable(line),
            WIDTH,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
        console.print(Text(wrapped, style=style))


def print_facts(facts: Mapping[str, object]) -> None:
    """Print one labelled value a line."""
    width = max(map(len, facts)) + 2
    for label, value in facts.items():
        print(f"{label:<{width}}{printable(value)}")


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1, most: int = 40
) -> None:
    """Print a table whose first `left` columns align left, cut after `most` rows."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(header):
        table.add_column(Text(name), justify="left" if index < left else "right", overflow="fold")
    rows = list(rows)
    for row in rows[:most]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    console.width = min(console.width, WIDTH)
    console.print(table)
    if len(rows) > most:
        say(f"... and {len(rows) - most:,} more; --json gives them all.", "dim")


def print_json(value: Any) -> None:
    """Print one line of JSON."""
    print(json.dumps(value, allow_nan=False), flush=True)


def emit(result: R, show: Callable[[R], None], as_json: bool) -> None:
    """Print a result as JSON, or else for people."""
    if as_json:
        print_json(result.to_json())
    else:
        show(result)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback (label, done, total) that draws a bar on stderr, if that is a terminal.

    The bar is up only while a step is under way, so it never hides a prompt or a result.
    """
    bar = progress.Progress(
        "{task.description}",
        progress.BarColumn(bar_width=30),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    task = bar.add_task("")

    def update(label: str, done: int, total: int) -> None:
        bar.update(task, description=label, completed=done, total=total)
        if done < total and sys.stderr.isatty():
            bar.start()
        else:
            bar.live.stop()

    try:
        yield update
    finally:
        bar.live.stop()
