"""What a bucket, a web server, a git revision and an MLflow run have in common: files to list and to copy."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePath, PurePosixPath

from reportgen.addresses import shown
from reportgen.errors import ReportError
from reportgen.inputs.formats.folders import LOGGED_FORMATS, LogFinder, LoggedFormat
from reportgen.wording import printable, shorten

Listing = dict[str, object]  # each file's path in its store, and anything that changes when its bytes do
_PIECES = re.compile(r"[^/:@?#&=]+")


def reason_of(error: object, address: str = "") -> str:
    """A client's own words, which may repeat the address, or one that it was sent on to, with its secrets."""
    text = re.sub(r"\?\S*=[^\s'\"]*", "", str(error))
    text = re.sub(r"[\w+]+://[^\s'\"]+", lambda found: shown(found[0]), text)
    secrets = set(_PIECES.findall(address)) - set(_PIECES.findall(shown(address)))
    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "…", text)
    return printable(shorten(" ".join(text.split()), 300)).rstrip(".") or type(error).__name__


@contextmanager
def explaining(explain: Callable[[Exception], ReportError]) -> Iterator[None]:
    """Each client has failures of its own, which share no base class."""
    try:
        yield
    except (ReportError, MemoryError):
        raise
    except Exception as error:
        raise explain(error) from None


class Store(ABC):
    address: str  # as it was given, perhaps with a secret
    path: str  # what the address names within the store
    has_folders = True

    @property
    def title(self) -> str:
        return printable(shown(self.address))

    @abstractmethod
    def listing(self, path: str) -> Listing:
        """That file, or every file beneath that folder. Empty if there is neither."""

    @abstractmethod
    def download(self, targets: Mapping[str, Path]) -> None: ...

    def address_of(self, path: str) -> str | None:
        """Where another machine finds this file, if it can."""
        return None

    def model_name(self) -> str | None:
        """A better name for the model than its file's, if the store has one."""
        return None

    def matching(self, folder: str, pattern: str) -> Listing:
        """The files that match, and those beneath the folders that do."""
        from fsspec.utils import glob_translate

        matches = re.compile(glob_translate(pattern)).match

        def is_within_a_match(path: str) -> bool:
            name = PurePosixPath(path).relative_to(folder)
            return any(matches(str(each)) for each in (name, *name.parents[:-1]))

        return {path: version for path, version in self.listing(folder).items() if is_within_a_match(path)}

    def missing(self) -> ReportError:
        return ReportError(f"There is no file {self.title}. Check the address.")

    def explain(self, error: Exception) -> ReportError:
        reason = reason_of(error, self.address)
        return ReportError(f"Cannot read {self.title}: {reason}. Check the address and the connection.")

    def asking(self) -> AbstractContextManager[None]:
        return explaining(self.explain)

    def log_finder(self, given: PurePath, listing: Listing) -> LogFinder:
        """The listing shows the logs beneath the given folder. Only for it, and above it, is the store asked."""
        found: dict[PurePath, LoggedFormat | None] = {}

        def note_logs(paths: Listing) -> None:
            for path in map(PurePosixPath, paths):
                for each in LOGGED_FORMATS:
                    if path.match(each.log):
                        found[path.parent.parent] = each

        def log_in(folder: PurePath) -> LoggedFormat | None:
            if folder not in found and given.is_relative_to(folder):
                found[folder] = None
                for each in LOGGED_FORMATS:
                    note_logs(self._listing_if_allowed(str((folder / each.log).parent)))
            return found.get(folder)

        note_logs(listing)
        return log_in

    def _listing_if_allowed(self, path: str) -> Listing:
        """Leave to read a folder need not extend to those above it."""
        try:
            with self.asking():
                return self.listing(path)
        except ReportError:
            return {}
