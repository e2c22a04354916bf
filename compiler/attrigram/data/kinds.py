"""Names the kind of a file that is not read, by its suffix or its first bytes."""

import re

from attrigram.data.opening import DataFile
from attrigram.files import UserError

_UNPACK = "unpack it first, or pack it with gzip"
_AS_TABLE = "save its data as CSV, Parquet or JSON Lines"
_AS_SHEET = "save the sheet as .xlsx or CSV"
_AS_WAV = "convert it to WAV"
_BY_SUFFIX = {
    ".xls": f"this is an old Excel workbook, which cannot be read: {_AS_SHEET}",
    ".ods": f"this is an OpenDocument spreadsheet, which cannot be read: {_AS_SHEET}",
    ".asg": "a grammar is not data: see --help for the order of the arguments",
    ".py": "a module is not data: see --help for the order of the arguments",
}
_BINARY_KINDS = (
    (rb"\x1f\x8b", "a gzip archive", "give it as a file whose name ends in .gz, and is packed once"),
    (rb"PK\x03\x04", "a ZIP archive or an Office document", "unpack it, or name a workbook .xlsx"),
    (rb"BZh", "a bzip2 archive", _UNPACK),
    (rb"\xfd7zXZ", "an xz archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!", "a RAR archive", _UNPACK),
    (rb".{257}ustar", "a tar archive", "unpack it first"),
    (rb"\xd0\xcf\x11\xe0", "an old or encrypted Office document", _AS_SHEET),
    (rb"PAR1", "Parquet", "give it as a file whose name ends in .parquet"),
    (rb"RIFF....WAVE", "a WAV recording", "give it as a file whose name ends in .wav"),
    (rb"\x89PNG", "a PNG image", "give it as a file whose name ends in .png"),
    (rb"\xff\xd8\xff", "a JPEG image", "give it as a file whose name ends in .jpg"),
    (rb"fLaC", "a FLAC recording", _AS_WAV),
    (rb"OggS", "an Ogg recording", _AS_WAV),
    (rb"ID3|\xff[\xfb\xf3\xf2]", "an MP3 recording", _AS_WAV),
    (rb"....ftyp", "an MP4 recording", _AS_WAV),
    (rb"\x89HDF", "an HDF5 file", _AS_TABLE),
    (rb"\x93NUMPY", "a NumPy array", _AS_TABLE),
    (rb"ARROW1", "an Arrow or Feather file", _AS_TABLE),
    (rb"MATLAB \d", "a MATLAB file", _AS_TABLE),
    (rb"SQLite format", "an SQLite database", _AS_TABLE),
    (rb"\x80[\x02-\x05]", "a Python pickle", _AS_TABLE),
    (rb"BAM\x01", "a BAM alignment", "convert it to FASTA"),
)
_TEXT_KINDS = (
    (rb"%PDF-\d", "a PDF document", _AS_TABLE),
    (rb"@[^\n]*\n[A-Za-z.]+\r?\n\+", "FASTQ", "convert it to FASTA"),
    (rb"LOCUS {3,}\S+ +\d+ (?:bp|aa)", "a GenBank file", "convert it to FASTA"),
    (rb"(?:%[^\n]*\n|\s)*+(?i:@relation)\s", "an ARFF file", _AS_TABLE),
)
_MARKUP_KINDS = (
    (rb"(?i:<!doctype html|<html)", "an HTML page", _AS_TABLE),
    (rb"<\?xml", "XML other than XES", _AS_TABLE),
)
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x1a]")


def check_suffix(file: DataFile) -> None:
    if file.suffix in _BY_SUFFIX:
        raise UserError(f"{file.name}: {_BY_SUFFIX[file.suffix]}")


def check_is_text(file: DataFile) -> None:
    """Plain strings may begin with any letters or markup, so those name a kind only where the rest bears it out."""
    kinds = [*_BINARY_KINDS] if _CONTROL.search(file.head) or not file.head[:16].isascii() else []
    kinds += _TEXT_KINDS
    kinds += _MARKUP_KINDS if file.suffix not in (".txt", ".log") else ()
    for signature, kind, advice in kinds:
        if re.match(signature, file.head, re.DOTALL):
            raise UserError(f"{file.name}: this is {kind}, which cannot be read here: {advice}")
