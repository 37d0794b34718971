"""The Jinja environments: built-in templates, the user's overrides, and escaping for each format."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup

from reportgen import wording
from reportgen.errors import ReportError
from reportgen.render import helpers, markdown
from reportgen.render.decimals import Numerals
from reportgen.version import __version__


def built_in_folder() -> Path:
    """Inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "templates"
    return installed if installed.is_dir() else package.parent / "templates"


def template_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".html", ".css", ".js", ".md", ".xml"))


def check_overrides(folder: Path) -> None:
    if not folder.is_dir():
        raise ReportError(f"There is no folder {folder} (given to --templates).")
    names = [path.relative_to(folder) for path in template_files(folder)]
    if not any((built_in_folder() / name).exists() or name.parent.name == "sections" for name in names):
        raise ReportError(
            f"{folder} holds nothing that replaces a built-in template. Use a built-in name, such as "
            "custom.css or sections/30-errors.html; docs/templates.md lists them."
        )


def _is_raw(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Markup)


def _as_text(value: Any) -> Any:
    if isinstance(value, Numerals):
        return value.marked
    return wording.printable(value) if _is_raw(value) else value


def _as_markdown(value: Any) -> Any:
    return markdown.escaped(value) if _is_raw(value) else value


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """The built-in templates, kept compiled beside the package's .pyc files. Compiling takes a fifth of a small run."""

    def __init__(self, is_markdown: bool) -> None:
        kind = "markdown" if is_markdown else "html"
        pattern = f"%s.{kind}-{__version__}.{sys.implementation.cache_tag}"
        super().__init__(str(built_in_folder() / "__pycache__"), pattern)

    def dump_bytecode(self, bucket: Bucket) -> None:
        is_built_in = bucket.code is not None and Path(bucket.code.co_filename).is_relative_to(built_in_folder())
        if is_built_in:
            with suppress(OSError):  # a read-only installation compiles them in each run
                Path(self.directory).mkdir(exist_ok=True)
                super().dump_bytecode(bucket)


@lru_cache(maxsize=8)
def _environment(overrides: Path | None, is_markdown: bool, names: tuple[Path, ...]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*filter(None, [overrides]), built_in_folder()], encoding="utf-8-sig"),
        bytecode_cache=_CompiledTemplates(is_markdown),
        autoescape=not is_markdown,
        finalize=_as_markdown if is_markdown else _as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(helpers.FILTERS)
    environment.globals.update(helpers.GLOBALS)
    return environment


def environment_for(overrides: Path | None, is_markdown: bool = False) -> jinja2.Environment:
    """Compiled templates are reused, until an override is added or removed."""
    if overrides is None:
        return _environment(None, is_markdown, ())
    check_overrides(overrides)
    return _environment(overrides.absolute(), is_markdown, tuple(template_files(overrides)))


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    body: Markup
    folded: bool  # on a screen, until the reader asks for it


def sections_in(folder: str, environment: jinja2.Environment, context: dict[str, Any]) -> list[Section]:
    """A section is any file in the folder that has something to say; its name gives its place.

    A name is what users' files replace, and so never changes. A section that has moved says what it `sorts_as`.
    """
    sections = {}
    for name in environment.list_templates(extensions=["html"]):
        if not name.startswith(folder):
            continue
        module = environment.get_template(name).make_module(context)
        key = Path(name).stem.lstrip("0123456789-")
        if str(module).strip():
            place = getattr(module, "sorts_as", name.removeprefix(folder)), name
            sections[place] = Section(
                key, getattr(module, "title", key), Markup(module), getattr(module, "folded", False)
            )
    return [sections[place] for place in sorted(sections)]


@contextmanager
def blaming_templates(overrides: Path | None) -> Iterator[None]:
    """Turn a fault in one of the user's templates into a message with its file and line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if overrides and Path(frame.filename).is_relative_to(overrides.absolute())]
        if not own or isinstance(error, ReportError):
            raise
        raise ReportError(f"{own[-1].filename}, line {own[-1].lineno}: {error}. Mend the template.") from None
