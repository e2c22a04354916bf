"""The options of every command that reads data."""

from typing import TYPE_CHECKING, Annotated

import typer

from attrigram.files import UserError

if TYPE_CHECKING:
    from attrigram.data.options import DataOptions

Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME=TITLE", help="A table's column, as in id=Ticket. May be repeated."),
]
Group = Annotated[
    str | None, typer.Option(metavar="REGEX", help="Lines of a log in which this finds one value are one pattern.")
]


def data_options(columns: list[str] | None, group: str | None) -> "DataOptions":
    from attrigram.data.options import DataOptions, group_pattern

    titles: dict[str, str] = {}
    for column in columns or ():
        name, _, title = map(str.strip, column.partition("="))
        if not name or not title:
            raise typer.BadParameter(f"write NAME=TITLE, as in id=Ticket, not {column!r}", param_hint="--column")
        if titles.setdefault(name, title) != title:
            raise typer.BadParameter(f"`{name}` cannot be both {titles[name]!r} and {title!r}", param_hint="--column")
    try:
        return DataOptions(titles, group_pattern(group))
    except UserError as error:
        raise typer.BadParameter(str(error), param_hint="--group") from None
