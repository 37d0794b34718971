"""The output folder. One batch holds it at a time, and only files that a batch wrote are ever removed.

Its state is one SQLite file, which gives a lock on every system that ends with its process, and updates that a kill
cannot tear.
"""

import hashlib
import json
import logging
import re
import shutil
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from reportgen.batch.candidates import DATASETS_FOLDER, INDEX, REPORTS_FOLDER
from reportgen.errors import ReportError
from reportgen.outputs import STAGED_SUFFIX, write_files
from reportgen.records import Record
from reportgen.report.stored import ATTACHMENT, looks_like_report

STATE_FOLDER = ".reportgen"
REPORT_FORMATS = (".json", ".html", ".pdf")
INDEX_FORMATS = (*REPORT_FORMATS, ".md", ".csv")
_START = 2000  # bytes


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START)


def _json_in(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _is_index(path: Path) -> bool:
    return path.stem == INDEX and _json_in(path).keys() >= {"format", "version", "confidence", "models"}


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
        return b'<meta name="generator" content="reportgen">' in _first_bytes(path)
    if path.stem != INDEX:
        return False
    if path.suffix == ".csv":
        return _first_bytes(path).startswith((b"rank,model,rows,", b"rank,model,mean_rank,"))
    return path.suffix == ".md" and _first_bytes(path).startswith(b"## ") and b" ranked" in _first_bytes(path)


def is_replaceable(path: Path) -> bool:
    """A page from the user's own templates may bear no mark, but has its figures beside it."""
    return is_document(path) or (path.suffix in (".html", ".md") and is_document(path.with_suffix(".json")))


def is_batch_output(path: Path) -> bool:
    """Whether a table that was found in a folder is an index or a report that some batch wrote."""
    is_in_place = path.stem == INDEX or path.parent.name == REPORTS_FOLDER
    return is_in_place and path.suffix in (".json", ".csv") and is_document(path)


def _texts(records: Any, field: str) -> list[str]:
    listed = records if isinstance(records, list) else []
    return [each[field] for each in listed if isinstance(each, dict) and isinstance(each.get(field), str)]


def _linked(folder: Path) -> Iterator[str]:
    """The index, and every document that it links."""
    index = _json_in(folder / f"{INDEX}.json")
    yield from (INDEX + suffix for suffix in INDEX_FORMATS)
    yield from (report + suffix for report in _texts(index.get("models"), "report") for suffix in REPORT_FORMATS)
    for board in _texts(index.get("datasets"), "index"):
        home = board.removesuffix(INDEX)
        reports = _texts(_json_in(folder / f"{board}.json").get("models"), "report")
        yield from (board + suffix for suffix in INDEX_FORMATS)
        yield from (home + report + suffix for report in reports for suffix in REPORT_FORMATS)


def unrecorded_documents(folder: Path) -> list[str]:
    """What an earlier batch wrote here: files that its index names, and that still look like its own."""
    return [name for name in _linked(folder) if is_document(folder / name)]


Stored = TypeVar("Stored", bound=Record)

_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA synchronous = OFF;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS documents (name TEXT, sha256 TEXT, PRIMARY KEY (name, sha256));
    CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, json TEXT);
    COMMIT;
"""
# The state may have come with the folder, so a name in it must not lead anywhere else.
_SLUG = r"[\w=+~-][\w.=+~-]*"
_OWN_NAME = re.compile(rf"({DATASETS_FOLDER}/{_SLUG}/)?({INDEX}|{REPORTS_FOLDER}/{_SLUG})\.(json|html|pdf|md|csv)")
_PLACES = ("", f"{REPORTS_FOLDER}/", f"{DATASETS_FOLDER}/*/", f"{DATASETS_FOLDER}/*/{REPORTS_FOLDER}/")


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Folder:
    """Documents go by their paths from the folder, such as models/forest.html."""

    def __init__(self, path: Path, state: sqlite3.Connection) -> None:
        self.path = path
        self.scratch = path.absolute() / STATE_FOLDER / "rows"
        self._state = state
        self._keys_in_use: set[str] = set()

    def digest(self, name: str) -> str | None:
        try:
            return digest_of((self.path / name).read_bytes())
        except OSError:
            return None

    def _written(self) -> dict[str, set[str]]:
        """A name has two digests if a run was stopped while it replaced that file."""
        written: dict[str, set[str]] = {}
        for name, digest in self._state.execute("SELECT name, sha256 FROM documents"):
            if _OWN_NAME.fullmatch(name):
                written.setdefault(name, set()).add(digest)
        return written

    def _record(self, digests: Mapping[str, str | None]) -> None:
        with self._state:
            self._state.executemany("INSERT OR IGNORE INTO documents VALUES (?, ?)", digests.items())

    def take_over(self) -> None:
        """Record what a batch wrote here without this state, and clear away what a stopped one left."""
        if not self._written():
            self._record({name: self.digest(name) for name in unrecorded_documents(self.path)})
        for place in _PLACES:
            for staged in self.path.glob(f"{place}.*{STAGED_SUFFIX}"):
                staged.unlink(missing_ok=True)
        shutil.rmtree(self.scratch, ignore_errors=True)

    def check_free(self, names: Iterable[str]) -> None:
        written = self._written()
        for name in names:
            path = self.path / name
            if path.is_dir() or (path.exists() and name not in written and not is_replaceable(path)):
                raise ReportError(
                    f"{path} was not written by reportgen, and the batch would replace it. "
                    "Move it, or write the batch to another folder."
                )

    def write(self, documents: Mapping[str, bytes]) -> None:
        # Recorded first, so that no kill leaves a document that nothing accounts for.
        self._record({name: digest_of(content) for name, content in documents.items()})
        for parent in {(self.path / name).parent for name in documents}:
            parent.mkdir(parents=True, exist_ok=True)
        write_files({self.path / name: content for name, content in documents.items()})

    def holds_only(self, names: Collection[str]) -> bool:
        return all(name in names for name in self._written())

    def keep_only(self, names: Collection[str]) -> list[str]:
        """Remove a batch's other documents, and name them. One that someone has changed since is theirs, and stays."""
        removed = []
        for name, digests in self._written().items():
            path = self.path / name
            if name in names or (path.exists() and self.digest(name) not in digests):
                continue
            if path.exists():
                path.unlink()
                removed.append(name)
            self._state.execute("DELETE FROM documents WHERE name = ?", [name])
        self._state.commit()
        for parent in sorted({up for name in removed for up in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):  # it is not empty
                (self.path / parent).rmdir()
        return removed

    def strays(self, current: Collection[str]) -> list[str]:
        """Reports that a reader could take for this batch's, and that are not the batch's to remove."""
        found = (path.relative_to(self.path).as_posix() for place in _PLACES for path in self.path.glob(f"{place}*"))
        others = [name for name in found if name not in current and _OWN_NAME.fullmatch(name)]
        return sorted(name for name in others if is_document(self.path / name))

    def recall(self, key: str, kind: type[Stored]) -> Stored | None:
        self._keys_in_use.add(key)
        for (stored,) in self._state.execute("SELECT json FROM results WHERE key = ?", [key]).fetchall():
            with suppress(ValueError):
                return kind.model_validate_json(stored)
        return None

    def remember(self, key: str, result: Record) -> None:
        self._keys_in_use.add(key)
        with self._state:
            self._state.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", [key, result.model_dump_json()])

    def forget_the_rest(self, current: Collection[str]) -> None:
        """Drop the results that this run had no use for, and the digests of documents that it replaced."""
        unused = {key for (key,) in self._state.execute("SELECT key FROM results")} - self._keys_in_use
        replaced = [name for name, digests in self._written().items() if len(digests) > 1 and name in current]
        with self._state:
            self._state.executemany("DELETE FROM results WHERE key = ?", zip(unused))
            rows = [(name, self.digest(name)) for name in replaced]
            self._state.executemany("DELETE FROM documents WHERE name = ? AND sha256 != ?", rows)


def _connect(path: Path) -> sqlite3.Connection:
    state = sqlite3.connect(path, timeout=0.5)
    try:
        state.executescript(_SET_UP)
    except sqlite3.Error:
        state.close()
        raise
    return state


def _open_state(folder: Path) -> sqlite3.Connection:
    path = folder / STATE_FOLDER / "state.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ReportError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from None
    try:
        return _connect(path)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise
    path.unlink()
    return _connect(path)


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    try:
        with closing(_open_state(path)) as state:
            folder = Folder(path, state)
            folder.take_over()
            try:
                yield folder
            finally:
                shutil.rmtree(folder.scratch, ignore_errors=True)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise ReportError(f"Another batch is writing to {path}. Wait for it, or choose another folder.") from None
        raise ReportError(
            f"Cannot keep the batch's state in {path / STATE_FOLDER}: {error}. "
            "Check the disk, delete that folder, or write the batch to another."
        ) from None
