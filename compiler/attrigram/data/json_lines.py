"""Cuts a stream of JSON into lines with a record each, or says in one message that it holds none."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO, cast

from attrigram.files import UserError

BLANK = b" \t\r\n\xef\xbb\xbf"
_MOST_WITHOUT_RECORD = 1000
_DOCUMENT_SUFFIXES = (".json", ".json.gz")
_READ_BYTES = 2**16
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_SPACE = re.compile(r"\s*")


@dataclass
class JsonLines:
    first: bytes
    rest: BinaryIO

    def __iter__(self) -> Iterator[bytes]:
        return lines_in(map(self.prepared, chain([self.first], iter(self._ready, b""))))

    def _ready(self) -> bytes:
        """The lines that have come, so that a pipe is not waited for."""
        text = cast(io.BufferedIOBase, self.rest).read1(_READ_BYTES)
        return text if text.endswith(b"\n") or not text else text + self.rest.readline()

    def texts(self, size: int) -> Iterator[bytes]:
        """Whole lines that end in a line feed, about so many bytes at a time."""
        start = self.first
        while text := b"".join([start, self.rest.read(size), self.rest.readline()]):
            yield self.prepared(text)
            start = b""

    def prepared(self, text: bytes) -> bytes:
        """Some whole lines of the file, as lines of JSON."""
        return _with_line_feeds(text)


def lines_in(texts: Iterable[bytes]) -> Iterator[bytes]:
    return chain.from_iterable(map(io.BytesIO, texts))


def _with_line_feeds(text: bytes) -> bytes:
    """A carriage return ends a line too."""
    return _LONE_RETURN.sub(b"\n", text) if b"\r" in text else text


def json_lines(file: BinaryIO, name: str) -> Iterable[bytes]:
    """A file of JSON that does not have a record on each line, such as a list of records, is read whole."""
    if file.isatty():
        return JsonLines(file.readline(), file)
    head, has_record = _up_to_a_record(file)
    opening = head.lstrip(BLANK)
    claims_json = opening.startswith(b"{") or name.lower().endswith(_DOCUMENT_SUFFIXES)
    if re.match(rb"\[|\{\s*?[\r\n]", opening) or (claims_json and not has_record):
        head += file.read()
        if (records := _document(head, name)) is not None:
            return [json.dumps(record).encode() for record in records]
    if not has_record:
        _refuse_other_kind(head, name)
    return JsonLines(head, file)


def _up_to_a_record(file: BinaryIO) -> tuple[bytes, bool]:
    texts, faulty = list[bytes](), 0
    while faulty < _MOST_WITHOUT_RECORD and (text := file.readline()):
        texts.append(text)
        if any(first_record(line) is not None for line in text.splitlines()):
            return b"".join(texts), True
        faulty += bool(text.strip(BLANK))
    return b"".join(texts), False


def first_record(text: bytes) -> dict[str, object] | None:
    """What the first line that is not blank holds, if that is a record."""
    line = text.lstrip(BLANK).partition(b"\r")[0].partition(b"\n")[0]
    try:
        record: dict[str, object] | None = json.loads(line.decode()) if line.startswith(b"{") else None
    except (ValueError, RecursionError):
        return None
    return record


def _document(data: bytes, name: str) -> list[object] | None:
    """The records in lists or over several lines. None if the text is not such, and may be faulty JSON Lines."""
    try:
        records = list(_values(data.decode("utf-8-sig")))
    except json.JSONDecodeError as error:
        if name.lower().endswith(_DOCUMENT_SUFFIXES):
            raise UserError(f"{name}:{error.lineno}:{error.colno}: this is not JSON: {error.msg}") from None
        return None
    except (ValueError, RecursionError):
        return None
    return records if not records or any(isinstance(record, dict) for record in records) else None


def _values(text: str) -> Iterator[object]:
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        yield from value if isinstance(value, list) else [value]


def _refuse_other_kind(head: bytes, name: str) -> None:
    """A single line is left to be an invalid record."""
    lines = [(number, line) for number, line in enumerate(head.splitlines(), 1) if line.strip(BLANK)]
    if not lines:
        return
    number, first = lines[0]
    if b"\0" in first or first.decode(errors="ignore").encode() != first:
        raise UserError(f"{name}: this is not UTF-8 text: save the file as JSON Lines in UTF-8")
    if len(lines) > 1:
        fix = "a table's name must end in .csv or .tsv, and that of plain strings in .txt"
        if first.lstrip(BLANK).startswith((b"{", b"[")):
            fix = 'each line must be one object, with double quotes and no comma after it, like {"symbols": "a b"}'
        shown = first.decode("utf-8-sig").strip()
        raise UserError(f"{name}:{number}: this is not JSON Lines, as it begins with {shown!r:.50}: {fix}")
