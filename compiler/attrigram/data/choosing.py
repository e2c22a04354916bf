"""Which form a data file has. Its suffix says so, and its first bytes where the suffix leaves a doubt."""

from enum import Enum, auto

from attrigram.data.delimited import Delimited, has_header
from attrigram.data.fields import RAW_KEYS, Fields
from attrigram.data.forms import conll, fasta, series, wav, workbooks, xes
from attrigram.data.images import holds_images
from attrigram.data.json_lines import first_record
from attrigram.data.kinds import check_is_text
from attrigram.data.layouts import Table
from attrigram.data.opening import DataFile
from attrigram.data.parquet import Parquet, parts_of
from attrigram.files import UserError

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


class Form(Enum):
    JSON = auto()
    TABLE = auto()
    STRINGS = auto()
    LOG = auto()
    IMAGES = auto()
    WAV = auto()
    FASTA = auto()
    XES = auto()
    CONLL = auto()
    TS = auto()
    UCR = auto()


def form_of(file: DataFile, fields: Fields) -> Form:
    if parts_of(file.path) or file.path.suffix.lower() in workbooks.SUFFIXES:
        return Form.TABLE
    if wav.holds_recordings(file.path):
        return Form.WAV
    if holds_images(file.path):
        return Form.IMAGES
    if xes.is_xes(file):
        return Form.XES
    check_is_text(file)
    if fasta.is_fasta(file, fields):
        return Form.FASTA
    if conll.is_conll(file, fields):
        return Form.CONLL
    if file.suffix == ".ts":
        return Form.TS
    if series.is_ucr(file, fields):
        return Form.UCR
    if file.suffix in (".csv", ".tsv"):
        return Form.TABLE
    return _form_of_lines(file, fields)


def _form_of_lines(file: DataFile, fields: Fields) -> Form:
    reads_text = bool(fields.split) or (not fields.is_known and bool(fields.options.group))
    if (
        file.suffix in _JSON_SUFFIXES
        or not (reads_text or file.suffix in (".txt", ".log"))
        or _holds_records(file, fields)
    ):
        return Form.JSON
    if file.suffix == ".txt" and not file.is_pipe and has_header(file, fields):
        return Form.TABLE
    if reads_text:
        return Form.LOG
    if file.suffix == ".txt":
        return Form.STRINGS
    if file.head.startswith((b"{", b"[{")) or not file.head:
        return Form.JSON
    if fields.is_known:
        raise UserError(f"{file.name}: a log is plain text, so the grammar needs `input text(...)` to read it")
    return Form.LOG


def _holds_records(file: DataFile, fields: Fields) -> bool:
    """Whether a text file is JSON Lines. Another line of JSON could be a pattern, for a grammar of JSON."""
    if not file.head.startswith(b"{"):
        return False
    if file.is_pipe and b"\n" not in file.head:
        return True
    first = first_record(file.head if file.is_pipe else _first_line(file))
    keys = ["id", "label", "symbols", *RAW_KEYS, *fields.raw] + ["text"] * (not fields.is_known)
    return first is not None and not first.keys().isdisjoint(keys)


def _first_line(file: DataFile) -> bytes:
    with file.binary() as stream:
        return next(filter(bytes.strip, stream))


def table_of(file: DataFile, fields: Fields) -> Table:
    if parts := parts_of(file.path):
        return Parquet(file.path, parts, fields)
    if file.suffix in workbooks.SUFFIXES:
        return workbooks.Workbook(file.path, fields)
    return Delimited(file, fields)
