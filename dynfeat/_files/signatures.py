"""Names the files that are given for text by mistake."""

from __future__ import annotations

import os
import re

from dynfeat._base.errors import Error

PARQUET = b"PAR1\x15"

_CONVERT, _UNPACK = "save it as plain text first", "unpack it first"
_KINDS = {
    rb"\x89DYN": "a model, not data; pass a model with -m",
    PARQUET: "Parquet, not text; `annotate` reads it as --input parquet",
    rb"%PDF-": f"a PDF file, not text; {_CONVERT}",
    rb"\{\\rtf1": f"an RTF document, not plain text; {_CONVERT}",
    rb"\xd0\xcf\x11\xe0": f"an old Word or Excel file (.doc or .xls), not text; {_CONVERT}",
    rb"PK\x03\x04.*word/": f"a Word document (.docx), not text; {_CONVERT}",
    rb"PK\x03\x04.*xl/": f"an Excel workbook (.xlsx), not text; {_CONVERT}",
    rb"PK\x03\x04.*ppt/": f"a PowerPoint file (.pptx), not text; {_CONVERT}",
    rb"PK\x03\x04.{26}mimetype": f"an OpenDocument or EPUB file, not text; {_CONVERT}",
    rb"PK\x03\x04": f"a zip archive, not text; {_UNPACK}",
    rb".{257}ustar(\x00|  \x00)": f"a tar archive, not text; {_UNPACK}",
    rb"7z\xbc\xaf|Rar!\x1a": f"a 7z or RAR archive, not text; {_UNPACK}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image, not text",
    rb"SQLite format 3\x00": "an SQLite database, not text",
    rb"ARROW1\x00": "an Arrow file, not text; save it as Parquet first",
}
# A zip file's list of members may lie beyond what has been read.
_ZIPPED = {".docx": b"word/", ".xlsx": b"xl/", ".pptx": b"ppt/"}


def refuse_unless_text(name: str, start: bytes, encoding: str) -> None:
    seen = start[:4096] + _ZIPPED.get(os.path.splitext(name)[1].lower(), b"")
    for signature, kind in _KINDS.items():
        if re.match(signature, seen, re.DOTALL):
            raise Error(f"{name}: this is {kind}")
    if encoding == "utf-8" and (start[:4].count(0) >= 2 or start[:512].count(0) >= 32):
        raise Error(
            f"{name}:1: this is not UTF-8 text; for UTF-16 without a byte order mark, "
            "pass --encoding utf-16-le or utf-16-be"
        )
