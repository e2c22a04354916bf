# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Time stamps, as seconds since 1970. One without a zone is in UTC."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ..core.values import Value

_EPOCH = datetime(1970, 1, 1)
_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_CLOCK = (
    r"(?i)(?:(?<=\d)[t:]|(?<![\d:]))(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt)?"
    r"(?:\s*([+-])(\d\d):?(\d\d)?(?!\d))?"
)
_WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_FIRST_SHORT_YEAR = 1969  # as POSIX reads a year of two digits
SHORT_DATE = re.compile(r"\s*\d\d?[/-]\d\d?[/-]\d")  # one that may have the day or the month first
ANY_DATE_ORDER = frozenset(["dmy", "mdy", "ymd"])


class Stamp(NamedTuple):
    """`days` has the date under each order of day, month and year that gives one. `clock` is in seconds."""

    days: dict[str, date]
    clock: float


def stamp_in(text: str) -> Stamp:
    """As spreadsheets and logs spell it: `3/25/2024 2:00 PM`, `25.03.2024`, `25/Mar/2024:14:00:00 +0100`."""
    clock = re.search(_CLOCK, text)
    rest = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    parts = re.findall(r"[^\s,./-]+", re.sub(_WEEKDAY, "", rest))
    has_name = any(part.isalpha() for part in parts)
    if (
        has_name
        and len(parts) == 2
        and any(map(_month_in, parts))
        and all(len(part) < 4 or part.isalpha() for part in parts)
    ):
        raise ValueError(f"is {text!r:.40}, which has no year")
    # Dots and the names of months are not used with a short year first, nor dots with the month first.
    orders = ["dmy", "mdy", "ymd"] if has_name or "." not in rest else ["dmy", "ymd"]
    if len(parts) == 3 and len(parts[0]) != 4 and (has_name or "." in rest):
        orders.remove("ymd")
    days = {}
    for order in orders if len(parts) == 3 else ():
        with suppress(ValueError, OverflowError):
            days[order] = _date_of(*(parts[order.index(letter)] for letter in "ymd"))
    if not days:
        raise ValueError(f"must be a time, such as 2024-03-25T14:00:00Z, not {text!r:.40}")
    return Stamp(days, _seconds_into_day(clock) if clock else 0.0)


def _month_in(word: str) -> int:
    return next((i + 1 for i, name in enumerate(_MONTHS) if len(word) > 2 and name.startswith(word.lower())), 0)


def _date_of(year: str, month: str, day: str) -> date:
    if len(year) not in (2, 4) or len(day) > 2:
        raise ValueError
    whole_year = int(year) if len(year) == 4 else _FIRST_SHORT_YEAR + (int(year) - _FIRST_SHORT_YEAR) % 100
    return date(whole_year, _month_in(month) or int(month), int(day))


def _seconds_into_day(clock: re.Match[str]) -> float:
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour = int(hours)
    second = float(seconds.replace(",", ".") or 0)
    if hour > (12 if half else 23) or int(minutes) > 59 or second >= 61:
        raise ValueError(f"has {clock[0].strip()!r:.40}, which is no time of day")
    if half:
        hour = hour % 12 + 12 * (half.lower() == "p")
    zone = 3600 * int(zone_hours or 0) + 60 * int(zone_minutes or 0)
    return 3600 * hour + 60 * int(minutes) + second - (-zone if sign == "-" else zone)


def date_orders(stamps: Iterable[object]) -> frozenset[str]:
    """The orders of day, month and year that all the dates in digits allow, or any if they contradict each other."""
    orders = ANY_DATE_ORDER
    for text in stamps:
        if isinstance(text, str) and SHORT_DATE.match(text):
            with suppress(ValueError):
                orders = orders.intersection(stamp_in(text.strip()).days)
    return orders or ANY_DATE_ORDER


def _seconds_in(text: str, orders: frozenset[str]) -> float | None:
    text = text.strip()
    if text.lower() in ("", "nat", "nan", "null", "none", "na", "n/a"):
        return None
    if not re.fullmatch(r"(?:19|20)\d{6}", text):  # which is ISO's short form of a date
        with suppress(ValueError):
            return seconds_of(float(text))
    with suppress(ValueError):
        return _seconds_at(datetime.fromisoformat(text))
    stamp = stamp_in(text)
    days = sorted({day for order, day in stamp.days.items() if order in orders} or set(stamp.days.values()))
    if days[1:]:
        raise ValueError(f"is {text!r:.40}, which may be {days[0]} or {days[1]}: write the year first, as these do")
    return (days[0] - _EPOCH.date()).total_seconds() + stamp.clock


def _seconds_at(moment: datetime) -> float:
    return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()


def seconds_of(given: object, orders: frozenset[str] = ANY_DATE_ORDER) -> float | None:
    """None for a time that is missing. A ValueError's message goes on from the name of the attribute."""
    if isinstance(given, str):
        if given[4:5] == "-":
            try:
                return _seconds_at(datetime.fromisoformat(given))
            except ValueError:
                pass
        return _seconds_in(given, orders)
    value = plain_times(given)
    if value is None or (value != value) is not False:
        return None
    if isinstance(value, datetime):
        return _seconds_at(value)
    if isinstance(value, date):
        return (value - _EPOCH.date()).total_seconds()
    if isinstance(value, str):
        return _seconds_in(value, orders)
    if hasattr(value, "__float__") and not isinstance(value, bool | complex):
        with suppress(OverflowError):
            if math.isfinite(value):
                return float(value)
    raise ValueError(f"must be a time, such as 2024-03-25T14:00:00Z, not {given!r:.40}")


def named_seconds(place: str, given: object, orders: frozenset[str] = ANY_DATE_ORDER) -> float | None:
    try:
        return seconds_of(given, orders)
    except ValueError as error:
        raise ValueError(f"{place} {error}") from None


def plain_times(given: object) -> object:
    """Python's own values for those of NumPy and Arrow. NumPy would give nanoseconds as bare integers."""
    if (
        hasattr(given, "astype")
        and str(getattr(given, "dtype", "")).startswith("datetime64")
        and hasattr(given, "flat")
    ):
        given = given.astype("datetime64[us]")
    if hasattr(given, "as_py"):
        return given.as_py()
    return given.tolist() if hasattr(given, "tolist") else given


def all_seconds(name: str, stamps: Sequence[object]) -> list[float | None]:
    """Of one pattern's tokens. `25/03/2024` among them settles how `03/04/2024` is read."""
    with suppress(ValueError):
        return list(map(seconds_of, stamps))
    orders = date_orders(stamps)
    found: list[float | None] = []
    try:
        found.extend(seconds_of(stamp, orders) for stamp in stamps)
    except ValueError as error:
        raise ValueError(f"token {len(found) + 1}: `{name}` {error}") from None
    return found


def time_in(text: object) -> float:
    """For an expression that gives text where a time is needed."""
    seconds = seconds_of(text)
    return math.nan if seconds is None else seconds


def iso_text(seconds: Value | None) -> Value | None:
    """A time as results show it. What is undefined, or past the year 9999, stays as it is."""
    if isinstance(seconds, int | float):
        with suppress(OverflowError, ValueError):
            return (_EPOCH + timedelta(seconds=seconds)).isoformat() + "Z"
    return seconds
