"""Whether a table's dates, such as `03/04/2024`, have the day or the month first. One like `25/03/2024` shows it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from attrigram.files import UserError
from attrigram_templates.runtime.features.times import (
    ANY_DATE_ORDER,
    SHORT_DATE,
    date_orders,
    iso_text,
    named_seconds,
    seconds_of,
)

_Rows = Iterable[tuple[str, int, Sequence[object]]]


def _is_short_date(cell: object) -> bool:
    return isinstance(cell, str) and SHORT_DATE.match(cell) is not None


def dated_places(sample: Sequence[Sequence[object]], places: Iterable[int]) -> list[int]:
    """Those of some columns that mostly hold such dates."""
    cells = {place: [row[place] for row in sample if row[place] not in ("", None)] for place in places}
    return [place for place, own in cells.items() if sum(map(_is_short_date, own)) > len(own) / 2]


def table_date_orders(rows: Callable[[], _Rows], places: Sequence[int]) -> frozenset[str]:
    """It reads on until one order is left."""
    orders = ANY_DATE_ORDER
    for _, _, row in rows() if places else ():
        orders = orders & date_orders(row[place] for place in places if place < len(row)) or orders
        if len(orders) == 1:
            break
    return orders


def refuse_unclear_dates(rows: _Rows, titles: dict[int, str], orders: frozenset[str]) -> None:
    """Where nothing in a table settles the order, most of its records would fail for one cause."""
    for file, line, row in rows if len(orders) > 1 and titles else ():
        for place, title in titles.items():
            try:
                named_seconds(f"`{title}`", row[place] if place < len(row) else None, orders)
            except ValueError as error:
                if "may be" in str(error):
                    raise UserError(f"{file}:{line}: {error}") from None


def unmistakable(cell: object, orders: frozenset[str]) -> object:
    """Such a date as ISO text, if the orders allow one reading. The module says what is wrong with any other."""
    if _is_short_date(cell):
        with suppress(ValueError):
            return iso_text(seconds_of(cell, orders))
    return cell
