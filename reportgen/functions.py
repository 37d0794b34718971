"""The functions that --metric names. Naming one runs no code: it is loaded when a figure is first asked of it."""

import hashlib
import importlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from reportgen.errors import ReportError, suggestion
from reportgen.wording import printable, quote, shorten

_FORMS = "Give FILE.py:NAME or MODULE:NAME, or in Python a function that has a name"
_NAME = re.compile(r"[^\W\d]\w*")
_OF_LOSSES = (
    *("_loss", "_error", "_cost", "_deviance"),
    *("_mae", "_mse", "_rmse", "_msle", "_rmsle", "_mape", "_smape", "_wape", "_mase"),
    *("_wer", "_cer", "_ter", "_brier_score", "_perplexity"),
)


def is_a_loss(name: str) -> bool:
    """Whether lower is better."""
    return f"_{name}".endswith(_OF_LOSSES)


def failure(error: BaseException) -> str:
    return shorten(printable(f"{type(error).__name__}: {error}".removesuffix(": ").rstrip(".")), 300)


@contextmanager
def _loading(home: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ReportError(f"Cannot load {printable(home)}, given to --metric. {failure(error)}.") from None


@cache
def _module_of(path: Path, source: bytes) -> ModuleType:
    """As when Python runs a file, it can import those beside it."""
    module = ModuleType(f"_reportgen_metric_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    exec(compile(source, path, "exec"), vars(module))
    return module


@dataclass(frozen=True)
class OwnFunction:
    attribute: str
    home: str = ""  # a file or a module, as the user typed it
    given: Callable[..., Any] | None = None  # in Python
    file: tuple[Path, bytes] | None = field(default=None, repr=False)  # once read, it travels to the workers

    def __str__(self) -> str:
        return f"{self.home}:{self.attribute}" if self.home else self.attribute

    @property
    def name(self) -> str:
        """Of the metric. Gates know no case."""
        return self.attribute.lower()

    @property
    def recorded(self) -> str:
        """Without the folders of this machine."""
        return str(replace(self, home=Path(self.home).name))

    def read(self) -> "OwnFunction":
        if self.file or not self.home.endswith(".py"):
            return self
        with _loading(self.home):
            return replace(self, file=(Path(self.home).absolute(), Path(self.home).read_bytes()))

    def _module(self) -> ModuleType:
        file = self.read().file
        with _loading(self.home):
            return _module_of(*file) if file else importlib.import_module(self.home)

    def load(self) -> Callable[..., Any]:
        if self.given:
            return self.given
        module = self._module()
        found: Callable[..., Any] | None = getattr(module, self.attribute, None)
        if not callable(found):
            hint = suggestion(self.attribute, dict(inspect.getmembers(module, inspect.isfunction)), "functions")
            raise ReportError(f"{printable(self.home)} has no function {quote(self.attribute)}. {hint}".strip())
        return found

    def digest(self) -> str:
        """Of its file and of those beside it, which it may import. A batch builds again when one changes."""
        path = getattr(self._module(), "__file__", None) if self.home else None
        sources = (each.read_bytes() for each in sorted(Path(path).parent.glob("*.py"))) if path else ()
        return hashlib.sha256(b"\0".join(sources)).hexdigest()


def _own_function(given: Any) -> OwnFunction:
    if isinstance(given, OwnFunction):
        return given
    if callable(given):
        found = OwnFunction(getattr(getattr(given, "func", given), "__name__", ""), given=given)
    else:
        home, _, attribute = str(given).strip().rpartition(":")
        found = OwnFunction(attribute, home)
    if not (found.home or found.given) or not _NAME.fullmatch(found.attribute):
        raise ValueError(_FORMS)
    return found


def own_functions(given: Any) -> tuple[OwnFunction, ...]:
    return tuple(map(_own_function, given if isinstance(given, list | tuple) else [given]))


def from_folder(given: Any, folder: Path) -> Any:
    """A settings file's paths start from that file."""
    if isinstance(given, list):
        return [from_folder(each, folder) for each in given]
    return str(folder / given) if isinstance(given, str) and ".py:" in given else given
