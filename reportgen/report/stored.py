"""Opening and checking a stored report: a JSON file, or the JSON inside a PDF."""

import io
import json
import logging
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.json_text import encodable, is_too_deep, parse_json, too_deep
from reportgen.records import DecisionCurve, Frontier, Line, Sweep
from reportgen.report.report import FORMAT, ReportData
from reportgen.wording import printable, shorten

ATTACHMENT = "report.json"
_ONE_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_A_SECOND_OBJECT = re.compile(rb"\}\s*\n\{")  # JSON Lines
AnyReport = TypeVar("AnyReport", bound=ReportData)
_LARGEST_COUNT = 10**300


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
        if start.startswith(b"%PDF"):
            return True
        if not _ONE_OBJECT.match(start) or _A_SECOND_OBJECT.search(start):
            return False
        # A logo or many classes can put these keys anywhere.
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return all(content.find(key, 0) >= 0 for key in (b'"provenance"', b'"format"', b'"task"'))


def _stored_json(path: Path) -> Any:
    """None if the file holds no JSON."""
    try:
        if path.stat().st_size > limits.DOCUMENT_BYTES:
            raise ReportError(f"{path} is over {limits.DOCUMENT_BYTES // 10**6} MB, the limit for a stored report.")
        content = path.read_bytes()
    except OSError as error:
        raise ReportError(f"Cannot read {path}: {error.strerror}.") from None
    if content.startswith(b"%PDF"):
        content = _attachment(content, path)
    try:
        text = content.decode(json.detect_encoding(content))
        if is_too_deep(text):
            raise too_deep(str(path))
        return parse_json(text)
    except (json.JSONDecodeError, UnicodeError):
        return None


def _faults(value: Any, place: str) -> Iterator[str]:
    if isinstance(value, Line | Sweep | Frontier | DecisionCurve):
        # A list that a later release added is empty in an older report.
        required = (name for name, field in type(value).model_fields.items() if field.is_required())
        if len({len(getattr(value, name)) for name in required}) > 1:
            yield f"{place}: its lists differ in length"
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _faults(key, place)
            yield from _faults(item, f"{place}/{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            if not isinstance(item, float):
                yield from _faults(item, f"{place}/{index}")
    elif isinstance(value, str) and encodable(value) != value:
        yield f"{place}: it holds half of a character"
    elif isinstance(value, int) and abs(value) > _LARGEST_COUNT:
        yield f"{place}: the number is too large"


def _first_fault(report: ReportData) -> str | None:
    """Of those that the records' types allow, and that no release wrote."""
    if not 0.5 <= report.confidence <= 0.999:
        return "confidence: it is outside 0.5 to 0.999"
    classes = range(len(report.classes))
    if not all(cell.truth in classes and cell.predicted in classes for cell in report.confusion):
        return "confusion: a cell names no class"
    return next((fault.removeprefix("/") for fault in _faults(report, "")), None)


def _damaged(path: Path, fault: str) -> ReportError:
    return ReportError(
        f"{path} is damaged, or from a newer version: {printable(shorten(fault, 300))}. "
        "Build it again, or upgrade reportgen."
    )


def load_report(path: Path, kind: type[AnyReport]) -> AnyReport:
    stored = _stored_json(path)
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int) or "models" in stored:
        raise ReportError(f"{path} is not one model's report. Give the .json or .pdf that `reportgen build` wrote.")
    if stored["format"] > FORMAT:
        raise ReportError(
            f"{path} has format {shorten(str(stored['format']))}, and this version reads up to {FORMAT}. "
            "Upgrade reportgen."
        )
    try:
        report = kind.model_validate(stored)
    except ValidationError as errors:
        first = errors.errors()[0]
        raise _damaged(path, f"{'/'.join(map(str, first['loc']))}: {first['msg']}") from None
    if fault := _first_fault(report):
        raise _damaged(path, fault)
    return report


@contextmanager
def blaming_stored(path: Path | None) -> Iterator[None]:
    """An edited report can contradict itself in more ways than loading checks. `path` is None for a fresh one."""
    try:
        yield
    except (ReportError, OSError, MemoryError, Warning):
        raise
    except Exception as error:
        if path is None:
            raise
        raise _damaged(path, f"its parts do not fit together ({type(error).__name__}: {error})") from error


def json_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | ReportData.model_json_schema(), indent=1) + "\n"
