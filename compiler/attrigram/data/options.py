"""What the user says about data files: `--column` and `--group`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from attrigram.files import UserError


@dataclass(frozen=True)
class DataOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The title that each name has in the tables."""
    group: re.Pattern[str] | None = None
    """Finds the value that the lines of one pattern share."""


def group_pattern(text: str | None) -> re.Pattern[str] | None:
    try:
        return None if text is None else re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise UserError(f"the group `{text}` is not a regular expression: {error}") from None
