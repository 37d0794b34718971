"""All the options together, from flags, keywords and the settings file."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BeforeValidator, Field, ValidationError

from reportgen.addresses import is_address
from reportgen.analyses import ANALYSES, AnalysisOptions
from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError, suggestion
from reportgen.functions import from_folder
from reportgen.json_text import is_too_deep, too_deep
from reportgen.options import (
    AUDITS,
    BATCHES,
    CHECKS,
    NO_COLUMN,
    OTHER,
    PATH_OPTIONS,
    Card,
    CardIssue,
    Limits,
    Paper,
    ReadingOptions,
    Settings,
    Severity,
    StatisticsOptions,
    Text,
    Texts,
    as_list,
    flag,
    in_lower_case,
    option,
)
from reportgen.wording import quote


class Options(StatisticsOptions, AnalysisOptions, ReadingOptions):
    """The public options, which are flat."""

    audit: bool = option(AUDITS, False, "", "Add sign-off lines, and list what the model card leaves out.")

    gate: Texts = option(CHECKS, (), "EXPR", "A check such as 'recall[fraud].low >= 0.7'.")
    slice_gate: Texts = option(CHECKS, (), "EXPR", "A check that every group must pass.")
    fail_on: Annotated[Severity | None, BeforeValidator(in_lower_case)] = option(
        CHECKS, None, "SEVERITY", "Fail on findings from this severity up: note, warning or critical."
    )
    ignore: Texts = option(CHECKS, (), "CODE", "Acknowledge a finding: it is listed, but fails nothing.")
    best_of: int | None = option(
        CHECKS, None, "N", "The model was picked as the best of N on these rows. A batch sets it for its leader.", ge=1
    )

    name: Text | None = option(OTHER, None, "TEXT", "The model's name. Default: the file's stem.")
    title: Text | None = option(OTHER, None, "TEXT", "The report's title.")
    paper: Annotated[Paper, BeforeValidator(in_lower_case)] = option(
        OTHER, "a4", "a4|letter", "Paper size. Default: a4."
    )
    templates: Path | None = option(OTHER, None, "DIR", "Folder whose templates or CSS replace the built-in ones.")
    scheduler: str | None = option(OTHER, None, "ADDRESS", "Run on a Dask cluster; 'local' starts one.")
    output: Annotated[tuple[Path, ...], BeforeValidator(as_list)] = ()
    card: Card = Field(default_factory=Card)

    @classmethod
    def of_reading(cls) -> list[str]:
        """The names of the options that bear on reading."""
        return [*ReadingOptions.model_fields, *cls.with_need("columns")]

    @property
    def columns(self) -> tuple[ColumnRequest, ...]:
        return tuple(request for analysis in ANALYSES for request in analysis.columns(self) if request.names)

    @property
    def column_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.needing("columns")}

    def with_functions_read(self) -> Self:
        """Every figure then comes from the same text of a file, in any process and folder."""
        return self.having(metric=tuple(function.read() for function in self.metric))

    def for_reading(self) -> ReadingOptions:
        return self.asking_for(self.columns, **self.column_options)


class BatchOptions(Options):
    pdf: bool = option(BATCHES, False, "", "Also write PDFs.")
    rank_by: str | None = option(BATCHES, None, "METRIC", "The ranking metric. Default: one that suits the data.")
    manifest: Path | None = option(BATCHES, None, "FILE", "Table of each model's path, name, parameters and times.")
    sweep: Text | None = option(BATCHES, None, "PARAM", "Plot metrics against this parameter.")
    model_column: Text | None = option(BATCHES, None, "COL", "In one long file, the column that names the model.")
    each: Texts = option(BATCHES, (), "COL", "In one wide file, a model's column.")
    dataset_column: Text | None = option(BATCHES, None, "COL", "The column that names each row's data set.")
    artifact: Text | None = option(BATCHES, None, "PATH", "With mlflow:EXPERIMENT, the file that each run logged.")
    jobs: int | None = option(BATCHES, None, "N", "Worker processes. Default: all cores.", ge=1)


AnyOptions = TypeVar("AnyOptions", bound=Options)
_TABLES: dict[str, type[Settings]] = {"limits": Limits, "card": Card, "open_issues": CardIssue}


def resolve(kind: type[AnyOptions], given: Mapping[str, Any], config: Path | str | None = None) -> AnyOptions:
    """Options from a settings file and from flags or keywords, which win."""
    stored = _read_settings(Path(config)) if config else {}
    # One file may serve both commands.
    values = {key: value for key, value in stored.items() if key in kind.model_fields}
    for key, value in given.items():
        if key in _TABLES and isinstance(value, Mapping):
            values[key] = {**values.get(key, {}), **value}
        elif value is not None:
            values[key] = value
    options = _validate(kind, values, "")
    _check_together(options)
    return options


def _check_together(options: Options) -> None:
    for analysis in ANALYSES:
        analysis.check(options)
    if isinstance(options, BatchOptions) and options.rows:
        raise ReportError("--rows is one model's file, and here there are several. Drop it, or build that model alone.")
    if options.top_score and set(options.score) - {NO_COLUMN}:
        raise ReportError("--score and --top-score are two readings of the scores. Give one.")
    if options.card.conditions and not options.card.conclusion:
        raise ReportError("The card has conditions, but no conclusion that they qualify. Add card.conclusion.")


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        written = json.dumps(stored, default=str)
    except OSError as error:
        raise ReportError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except ValueError as error:
        raise ReportError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    except RecursionError:
        raise too_deep(str(path)) from None
    if is_too_deep(written):
        raise too_deep(str(path))
    values = _normalise(stored, path.parent)
    _validate(BatchOptions, values, f"{path}: ")
    return values


def _normalise(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Keys may be spelt like flags, and paths start from the settings file."""
    values: dict[str, Any] = {}
    for spelt, value in table.items():
        key = spelt.replace("-", "_")
        if key in _TABLES and isinstance(value, dict):
            value = _normalise(value, folder)
        elif key == "metric":
            value = from_folder(value, folder)
        elif key in PATH_OPTIONS and isinstance(value, str) and not is_address(value):
            value = folder / value
        elif key in PATH_OPTIONS and isinstance(value, list):
            value = [folder / str(item) for item in value]
        values[key] = value
    return values


def _validate(kind: type[AnyOptions], values: dict[str, Any], settings_file: str) -> AnyOptions:
    try:
        return kind.model_validate(values)
    except ValidationError as errors:
        error = errors.errors()[0]
    place = [step for step in error["loc"] if isinstance(step, str)]
    if place[0] not in _TABLES:
        place = place[:1]  # the rest names the members of a union
    name = ".".join(place)
    if error["type"] == "extra_forbidden":
        known = (_TABLES[place[-2]] if len(place) > 1 else kind).model_fields
        hint = suggestion(place[-1], known, "settings")
        raise ReportError(f"{settings_file}There is no setting {quote(name)}. {hint}")
    if error["type"] == "missing":
        raise ReportError(f"{settings_file}Each entry of {'.'.join(place[:-1])} needs {quote(place[-1])}.")
    shown = name if settings_file or len(place) > 1 else flag(name)
    reason = error["msg"].removeprefix("Value error, ")
    raise ReportError(f"{settings_file}{shown} cannot be {quote(str(error['input']))}. {reason}.")
