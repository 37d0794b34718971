"""Telling a batch's documents by their content, in folders that earlier releases wrote or that lost their state."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reportgen.batch.candidates import INDEX, REPORTS_FOLDER
from reportgen.report.stored import ATTACHMENT, looks_like_report

STATE_FOLDER = ".reportgen"
REPORT_FORMATS = (".json", ".html", ".pdf")
INDEX_FORMATS = (*REPORT_FORMATS, ".md", ".csv")
_START = 2000  # bytes


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START)


def _stored(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _is_index(path: Path) -> bool:
    return path.stem == INDEX and _stored(path).keys() >= {"format", "version", "confidence", "models"}


def _has_figures_attached(path: Path) -> bool:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        return not {ATTACHMENT, f"{INDEX}.json"}.isdisjoint(pypdf.PdfReader(path).attachments)
    except Exception:  # a damaged PDF fails in pypdf in many ways
        return False


def is_document(path: Path) -> bool:
    """Whether reportgen made this file, in a batch or not."""
    if not path.is_file():
        return False
    if path.suffix == ".json":
        return _is_index(path) or looks_like_report(path)
    if path.suffix == ".pdf":
        return _has_figures_attached(path)
    if path.suffix == ".html":
        return b'<meta name="generator" content="reportgen">' in _start(path)
    if path.stem != INDEX:
        return False
    if path.suffix == ".csv":
        return _start(path).startswith((b"rank,model,rows,", b"rank,model,mean_rank,"))
    return path.suffix == ".md" and _start(path).startswith(b"## ") and b" ranked" in _start(path)


def is_replaceable(path: Path) -> bool:
    """A page from the user's own templates may bear no mark, but has its figures beside it."""
    return is_document(path) or (path.suffix in (".html", ".md") and is_document(path.with_suffix(".json")))


def is_batch_output(path: Path) -> bool:
    """Whether a table that was found in a folder is an index or a report that some batch wrote."""
    is_in_place = path.stem == INDEX or path.parent.name == REPORTS_FOLDER
    return is_in_place and path.suffix in (".json", ".csv") and is_document(path)


def earlier_state(folder: Path) -> list[Path]:
    """Up to 0.2.0, each model had two files of state."""
    return [path for kind in ("outcome", "leader-test") for path in (folder / STATE_FOLDER).glob(f"*.{kind}")]


def _texts(records: Any, field: str) -> list[str]:
    listed = records if isinstance(records, list) else []
    return [each[field] for each in listed if isinstance(each, dict) and isinstance(each.get(field), str)]


def _linked(folder: Path) -> Iterator[str]:
    """The index, and every document that it links."""
    index = _stored(folder / f"{INDEX}.json")
    yield from (INDEX + suffix for suffix in INDEX_FORMATS)
    yield from (report + suffix for report in _texts(index.get("models"), "report") for suffix in REPORT_FORMATS)
    for board in _texts(index.get("datasets"), "index"):
        home = board.removesuffix(INDEX)
        reports = _texts(_stored(folder / f"{board}.json").get("models"), "report")
        yield from (board + suffix for suffix in INDEX_FORMATS)
        yield from (home + report + suffix for report in reports for suffix in REPORT_FORMATS)


def unrecorded_documents(folder: Path) -> Iterator[str]:
    """What an earlier batch wrote here: files that its index or its state names, and that still look like its own."""
    sizes: dict[str, int | None] = dict.fromkeys(_linked(folder))
    for state in (folder / STATE_FOLDER).glob("*.outcome"):
        names = [f"{REPORTS_FOLDER}/{state.stem}{suffix}" for suffix in REPORT_FORMATS]
        recorded = _stored(state).get("sizes")
        sizes |= dict.fromkeys(names) | dict(zip(names, recorded if isinstance(recorded, list) else (), strict=False))
    for name, size in sizes.items():
        path = folder / name
        if path.is_file() and (is_document(path) if size is None else path.stat().st_size == size):
            yield name
