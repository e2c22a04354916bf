"""Image files and folders as data, and the paths that records give for their images."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrigram.files import IMAGE_SUFFIXES, UserError

_HAS_PATH = re.compile(rb'"image"\s*:\s*"')


def holds_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES


def image_lines(path: Path) -> list[bytes]:
    """A record for an image file, or for each image in a folder. The subfolder's name is the label."""
    if not path.is_dir():
        return [_line({"id": str(path), "image": os.path.abspath(path)})]
    records = [
        {"id": name.as_posix(), "image": os.path.abspath(path / name)}
        | ({"label": name.parts[0]} if len(name.parts) > 1 else {})
        for name in sorted(file.relative_to(path) for file in files_in(path, IMAGE_SUFFIXES))
    ]
    if not records:
        raise UserError(f"the folder {path} holds no images ({', '.join(IMAGE_SUFFIXES)}) and no .parquet files")
    return list(map(_line, records))


def files_in(folder: Path, suffixes: tuple[str, ...], above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Links are followed, but not in circles. Hidden files are what file managers leave behind."""
    if folder.resolve() not in above:
        for path in (path for path in folder.iterdir() if not path.name.startswith(".")):
            if path.is_dir():
                yield from files_in(path, suffixes, above | {folder.resolve()})
            elif path.suffix.lower() in suffixes:
                yield path


def beside(record: Any, data_file: str) -> Any:
    """An image's path is relative to the file that names it."""
    if isinstance(record, dict) and isinstance(record.get("image"), str):
        return record | {"image": os.path.join(os.path.dirname(os.path.abspath(data_file)), record["image"])}
    return record


def with_full_paths(lines: Iterable[bytes], data_file: Path) -> Iterator[bytes]:
    for line in lines:
        if _HAS_PATH.search(line):
            with suppress(ValueError, RecursionError):
                line = _line(beside(json.loads(line), str(data_file)))
        yield line


def _line(record: dict[str, str]) -> bytes:
    return json.dumps(record).encode()
