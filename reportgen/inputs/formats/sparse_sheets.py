"""A stray cell far beneath a table, in an .xlsx file.

Calamine holds a sheet as a full grid, so one cell in the last row would cost up to gigabytes. Such a workbook is
read from a copy in which the empty rows are closed up.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

_LAST_ROW = re.compile(rb'dimension ref="[A-Z0-9]+:[A-Z]+(\d{1,9})"')
_ROW_NUMBER = re.compile(rb'(<(?:\w+:)?(?:row|c)\s(?:[^<>]*?\s)?r="[A-Z]*)(\d{1,9})(?=")')
_BYTES_PER_ROW = 20  # fewer than any filled row takes


def _is_sheet(member: zipfile.ZipInfo) -> bool:
    return re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename) is not None


def _is_mostly_empty(archive: zipfile.ZipFile, sheet: zipfile.ZipInfo) -> bool:
    with archive.open(sheet) as file:
        found = _LAST_ROW.search(file.read(4096))
    return found is not None and int(found[1]) * _BYTES_PER_ROW > sheet.file_size


def closed_up(path: Path) -> tuple[IO[bytes], Sequence[int]] | None:
    """The copy, and the number that each of its rows had. None if the workbook needs no copy."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        sheets = list(filter(_is_sheet, archive.infolist()))
        if not any(_is_mostly_empty(archive, sheet) for sheet in sheets):
            return None
        used = sorted({int(found[2]) for sheet in sheets for found in _ROW_NUMBER.finditer(archive.read(sheet))})
        new_numbers = {old: b"%d" % new for new, old in enumerate(used, 1)}
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as written:
            for member in archive.infolist():
                content = archive.read(member)
                if _is_sheet(member):
                    content = _ROW_NUMBER.sub(lambda found: found[1] + new_numbers[int(found[2])], content)
                written.writestr(member.filename, content)
    copy.seek(0)
    return copy, used
