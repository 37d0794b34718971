"""What a report records about its own making, and about the model. No absolute path, user name or secret enters."""

import base64
import os
import platform
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from reportgen.addresses import recorded_name
from reportgen.errors import ReportError
from reportgen.git import Checkout
from reportgen.options import PATH_OPTIONS, Card
from reportgen.records import InputFile, ModelCard, Provenance
from reportgen.settings import Options
from reportgen.version import __version__

_LIBRARIES = ("numpy", "pyarrow", "pandas", "scipy", "matplotlib", "weasyprint")
_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
_LOGO_BYTES = 1_000_000
# These change no figure, and may name a machine or a folder.
_UNRECORDED = {"output", "rows", "scheduler", "card"}


def now() -> str:
    stamp = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(stamp), UTC) if stamp else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise ReportError(f"SOURCE_DATE_EPOCH is {stamp!r}. Set it to whole seconds since 1970.") from None
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def recorded_options(options: Options) -> dict[str, Any]:
    """Defaults are recorded too, so that a later change of default cannot change a recomputation."""
    values = options.model_dump(mode="json", include=set(Options.model_fields) - _UNRECORDED)
    values["metric"] = [function.recorded for function in options.metric]
    return {key: recorded_name(value) if key in PATH_OPTIONS and value else value for key, value in values.items()}


@cache
def _versions() -> dict[str, str]:
    from importlib.metadata import version

    libraries = {name: version(name) for name in _LIBRARIES}
    return {"reportgen": __version__, "python": platform.python_version(), **libraries}


def provenance_of(inputs: list[InputFile], options: Options, checkout: Checkout) -> Provenance:
    commit, dirty = checkout
    return Provenance(
        created=now(),
        inputs=inputs,
        options=recorded_options(options),
        versions=_versions(),
        commit=commit,
        dirty=dirty,
    )


def _logo(path: Path) -> str:
    kind = _IMAGE_TYPES.get(path.suffix.lower())
    try:
        if kind is None or path.stat().st_size > _LOGO_BYTES:
            raise ReportError(f"The logo {path} must be a PNG, JPEG or SVG file of at most 1 MB.")
        content = path.read_bytes()
    except OSError as error:
        raise ReportError(f"Cannot read the logo {path}: {error.strerror}.") from None
    if not (content.startswith((b"\x89PNG", b"\xff\xd8")) or b"<svg" in content):
        raise ReportError(f"The logo {path} is not an image. Give a PNG, JPEG or SVG file.")
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _flowed(value: Any) -> Any:
    """Line breaks in a settings file are only its layout."""
    if isinstance(value, dict):
        return {key: _flowed(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_flowed(item) for item in value]
    return value and " ".join(value.split())


def card_of(card: Card) -> ModelCard:
    stated = _flowed(card.model_dump(exclude={"logo"}))
    return ModelCard(**stated, logo=_logo(card.logo) if card.logo else None)
