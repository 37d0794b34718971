"""Honest evaluation reports from a model's predictions. The names in `__all__` are the whole public API."""

from typing import TYPE_CHECKING, Any

from reportgen.errors import ReportError, ReportWarning
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.api import Report, build, evaluate
    from reportgen.batch.python_api import compare

__all__ = ["Report", "ReportError", "ReportWarning", "__version__", "build", "compare", "evaluate"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `reportgen --help` does not wait for it.
    if name in ("Report", "build", "evaluate"):
        from reportgen import api

        return getattr(api, name)
    if name == "compare":
        from reportgen.batch.python_api import compare

        return compare
    raise AttributeError(f"module 'reportgen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
