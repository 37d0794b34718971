"""The one error and the one warning that users see."""

from collections.abc import Iterable
from difflib import get_close_matches

from reportgen.wording import listing, quote


class ReportError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""


class EndsInCommand(ReportError):
    """A refusal that ends in a `build` command for `file`, with the reading options only."""

    def __init__(self, message: str, file: str | None = None) -> None:
        super().__init__(message)
        self.file = file


class NoTruth(ReportError):
    """No column is the true label, or no row has one. A reference may do without."""


class ReportWarning(UserWarning):
    """A document was written, but something in it needs a look."""


def suggestion(wrong: str, known: Iterable[str], plural: str) -> str:
    """A sentence that offers the nearest known name, or else lists some."""
    names = {name.casefold(): name for name in known}
    if nearest := get_close_matches(wrong.casefold(), names, n=1):
        return f"Did you mean {quote(names[nearest[0]])}?"
    return f"The {plural} are {listing(map(quote, names.values()), most=12)}."


def needs_extra(what: str, package: str, extra: str) -> ReportError:
    return ReportError(
        f"{what} needs {package}. Install reportgen with its extra: pip install '.[{extra}]' in its checkout."
    )


def describe(error: BaseException) -> str:
    """One line for any failure, a crash included."""
    if isinstance(error, ReportError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This machine ran out of memory."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return (
        f"Unexpected {type(error).__name__}: {error}. This is a bug in reportgen; "
        "set REPORTGEN_DEBUG=1 to see where it happened."
    )
