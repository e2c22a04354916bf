"""Image files and folders as data, and the paths that records give for their images."""

import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrigram.data.spellings import value_at
from attrigram.diagnostics import counted, listing, printable
from attrigram.files import IMAGE_SUFFIXES, UserError

_HAS_PATH = re.compile(rb'"image"\s*:\s*"', re.IGNORECASE)
_UNREADABLE_SUFFIXES = (".heic", ".heif", ".avif", ".jxl", ".jp2")  # named alone, each gets one message as an image
_WINDOWS_FILES = ("thumbs.db", "desktop.ini")


def holds_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (*IMAGE_SUFFIXES, *_UNREADABLE_SUFFIXES)


def image_lines(path: Path) -> list[bytes]:
    """A record for an image file, or for each image in a folder. The subfolder's name is the label."""
    if not path.is_dir():
        return [_line({"id": str(path), "image": os.path.abspath(path)})]
    names = sorted(file.relative_to(path) for file in files_in(path))
    records = [
        {"id": name.as_posix(), "image": os.path.abspath(path / name)}
        | ({"label": name.parts[0]} if len(name.parts) > 1 else {})
        for name in names
        if name.suffix.lower() in IMAGE_SUFFIXES
    ]
    others = _left_out(names)
    if not records:
        advice = f", only {others}" if others else ""
        raise UserError(
            f"the folder {path} holds no images ({', '.join(IMAGE_SUFFIXES)}) and no .parquet files{advice}"
        )
    if others:
        print(f"warning: {path}: left out {others}: save pictures as PNG, JPEG or TIFF", file=sys.stderr)
    return list(map(_line, records))


def _left_out(names: list[Path]) -> str:
    """Such as "2 .heic files and 1 .txt file"."""
    suffixes = Counter(name.suffix.lower() for name in names if name.name.lower() not in _WINDOWS_FILES)
    return listing(
        [
            counted(count, f"{printable(suffix) or 'suffixless'} file")
            for suffix, count in suffixes.most_common()
            if suffix not in IMAGE_SUFFIXES
        ]
    )


def files_in(folder: Path, suffixes: tuple[str, ...] = (), above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Those with some suffixes, or all. Links are followed, but not in circles. File managers leave hidden files."""
    if folder.resolve() not in above:
        for path in (path for path in folder.iterdir() if not path.name.startswith(".")):
            if path.is_dir():
                yield from files_in(path, suffixes, above | {folder.resolve()})
            elif not suffixes or path.suffix.lower() in suffixes:
                yield path


def beside(record: Any, data_file: str) -> Any:
    """An image's path is relative to the file that names it."""
    if isinstance(record, dict) and isinstance(path := value_at(record, "image"), str):
        return record | {"image": os.path.join(os.path.dirname(os.path.abspath(data_file)), path)}
    return record


def with_full_paths(lines: Iterable[bytes], data_file: Path) -> Iterator[bytes]:
    for line in lines:
        if _HAS_PATH.search(line):
            with suppress(ValueError, RecursionError):
                line = _line(beside(json.loads(line), str(data_file)))
        yield line


def _line(record: dict[str, str]) -> bytes:
    return json.dumps(record).encode()
