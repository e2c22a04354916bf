"""Plain text for a `text` front end: a record for each line, for the file, or for each group of lines."""

import json
import re
import sys
from collections.abc import Iterator
from operator import itemgetter

from attrigram.data.assembly import Row
from attrigram.data.grouping import groups_of
from attrigram.data.json_lines import BLANK, JsonLines
from attrigram.data.opening import DataFile, not_utf8
from attrigram.diagnostics import counted
from attrigram.files import UserError

_Line = tuple[str, int, str]
"""A line's group, its number and its text."""
_encode = json.JSONEncoder(ensure_ascii=False).encode


class TextLines(JsonLines):
    """Bytes that are not UTF-8 stay as they are, and cost their own line when that is read as JSON."""

    def prepared(self, text: bytes) -> bytes:
        return b"".join(_record_line(line) if line.strip(BLANK) else b"\n" for line in text.splitlines())


def _record_line(line: bytes) -> bytes:
    text = line.decode(errors="surrogateescape").removeprefix("\ufeff").rstrip()
    return f'{{"text": {_encode(text)}}}\n'.encode(errors="surrogateescape")


def check_encoding(file: DataFile) -> None:
    """UTF-16 has a zero in every other byte. A few in a log are only what a crash has left."""
    if b"\0" in file.head[:4]:
        raise not_utf8(file.name)


def whole_text(file: DataFile) -> Iterator[Row]:
    if lines := [line for _, line in _lines(file)]:
        yield file.name, 1, {"id": file.name, "text": "\n".join(lines)}


def _lines(file: DataFile) -> Iterator[tuple[int, str]]:
    """A byte that is not UTF-8 is spelled `\\xe9`, so that it does not cost all the other lines of its record."""
    with file.text(errors="backslashreplace") as lines:
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                yield number, line.removeprefix("\ufeff").rstrip()


def grouped_texts(file: DataFile, group: re.Pattern[str]) -> Iterator[Row]:
    left_out = 0
    first_left_out = 0

    def keyed_lines() -> Iterator[_Line]:
        nonlocal left_out, first_left_out
        left_out = 0
        for number, line in _lines(file):
            if key := _key(group, line):
                yield key, number, line
            else:
                left_out += 1
                first_left_out = first_left_out or number

    has_records = False
    for lines in groups_of(keyed_lines, itemgetter(0), can_repeat=not file.is_pipe):
        has_records = True
        key, number, _ = lines[0]
        yield file.name, number, {"id": key, "text": "\n".join(map(itemgetter(2), lines))}
    if left_out and not has_records:
        raise UserError(f"{file.name}: the group `{group.pattern}` finds nothing in any line")
    if left_out:
        place = f"{file.name}:{first_left_out}"
        print(f"note: {place}: left out {counted(left_out, 'line')} that --group does not match", file=sys.stderr)


def _key(group: re.Pattern[str], line: str) -> str | None:
    """What the expression's own groups hold, or else all that it matches."""
    found = group.search(line)
    if found is None:
        return None
    return " ".join(filter(None, found.groups())) if group.groups else found[0]
