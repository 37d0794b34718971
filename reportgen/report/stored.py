"""Opening a stored report: a JSON file, or the JSON inside a PDF."""

import io
import json
import logging
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from reportgen.errors import ReportError
from reportgen.report.records import FORMAT, ReportData

ATTACHMENT = "report.json"
AnyReport = TypeVar("AnyReport", bound=ReportData)


def _attachment(content: bytes, path: Path) -> bytes:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        attached = pypdf.PdfReader(io.BytesIO(content)).attachments.get(ATTACHMENT)
    except Exception as error:  # a damaged PDF fails in pypdf in many ways
        raise ReportError(f"Cannot read {path}: {error}. Check that the file is whole.") from None
    if not attached:
        raise ReportError(f"{path} has no report inside it. Printing or re-saving a PDF can drop its attachment.")
    return attached[0]


def looks_like_report(path: Path) -> bool:
    """Whether a file is a stored report and not a JSON table of predictions."""
    if not path.is_file() or path.suffix.lower() not in (".json", ".pdf"):
        return False
    with path.open("rb") as file:
        start = file.read(1 << 16)
        file.seek(max(path.stat().st_size - (1 << 16), 0))
        ends = start + file.read()
    return start.startswith(b"%PDF") or all(f'"{key}"'.encode() in ends for key in ("format", "task", "provenance"))


def load_report(path: Path, kind: type[AnyReport]) -> AnyReport:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ReportError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        stored: Any = json.loads(_attachment(content, path) if content.startswith(b"%PDF") else content)
    except (json.JSONDecodeError, UnicodeError):
        stored = None
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int) or "models" in stored:
        raise ReportError(f"{path} is not one model's report. Give the .json or .pdf that `reportgen build` wrote.")
    if stored["format"] > FORMAT:
        raise ReportError(
            f"{path} has format {stored['format']}, and this version reads up to {FORMAT}. Upgrade reportgen."
        )
    try:
        return kind.model_validate(stored)
    except ValidationError as errors:
        first = errors.errors()[0]
        raise ReportError(
            f"{path} is damaged, or from a newer version: {'/'.join(map(str, first['loc']))}: {first['msg']}. "
            "Build it again, or upgrade reportgen."
        ) from None


def json_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | ReportData.model_json_schema(), indent=1) + "\n"
