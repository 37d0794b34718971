"""Every option, declared once: the command line, the settings file and `build()` all read this."""

import json
import math
import os
import re
import tomllib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from reportgen.addresses import Location, is_address, location_of
from reportgen.errors import ReportError, suggestion
from reportgen.json_text import encodable, is_too_deep, too_deep
from reportgen.wording import listing, quote

Severity = Literal["note", "warning", "critical"]
Paper = Literal["a4", "letter"]
# Given in place of a column, this turns its detection off.
NO_COLUMN = "none"
# Given in place of a threshold: a risk model, whose scores are never cut.
NO_THRESHOLD = "none"
OWN_THRESHOLD = "own"
OPERATING_POINTS = ("youden", "best-f1", "min-recall", "min-precision", "max-fpr", "min-cost")
Period = Literal["day", "week", "month", "quarter", "year"]
_MOST_BANDS = 100


def _text(value: Any) -> Any:
    if isinstance(value, str):
        return encodable(str(value))  # a terminal in another encoding passes bytes that are no text
    # Labels and column names are often numbers or booleans, NumPy's among them.
    return str(value) if isinstance(value, int | float | date) or hasattr(value, "dtype") else value


def _many(value: Any) -> Any:
    if isinstance(value, Mapping):
        lists = {key: items if isinstance(items, list | tuple) else [items] for key, items in value.items()}
        return [f"{key}={item}" for key, items in lists.items() for item in items]
    return [value] if isinstance(value, str | Path | int | float) else value


def _one_or_many(value: Any) -> Any:
    """One value stays a string, which is how stored reports hold it."""
    values = _many(_text(value))
    if not isinstance(values, list | tuple):
        return values
    texts = tuple(map(_text, values))
    return texts[0] if len(texts) == 1 else texts or None


def _comma_separated(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _location(value: Any) -> Any:
    return location_of(value) if isinstance(value, str | os.PathLike) else value


def _number_or(*words: str) -> BeforeValidator:
    def convert(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        word = value.strip().lower().replace("_", "-")
        if word in words:
            return word
        try:
            number = float(value)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"Give a number, or {listing(words, len(words), 'or')}")
        return number

    return BeforeValidator(convert)


def _numbers(value: Any) -> Any:
    return [value] if isinstance(value, int | float) else _comma_separated(value)


def _ascending(numbers: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(sorted(set(numbers)))


Numbers = Annotated[tuple[float, ...], BeforeValidator(_numbers), AfterValidator(_ascending)]
Place = Annotated[Location | None, BeforeValidator(_location)]
Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_many)]


# The headings of `--help` and of docs/reference.md.
COLUMNS = "Columns and classes"
ROWS = "Rows"
READING = "Reading"
AUDITS = "Audits"
VALIDATION = "Validation"
CHECKS = "Checks"
STATISTICS = "Statistics"
BATCHES = "Batches"
OTHER = "Other"
HEADINGS = (COLUMNS, ROWS, READING, AUDITS, VALIDATION, CHECKS, STATISTICS, BATCHES, OTHER)


def option(heading: str, default: Any, metavar: str, description: str, **bounds: Any) -> Any:
    return Field(default, title=metavar, description=description, json_schema_extra={"heading": heading}, **bounds)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Limits(Settings):
    """Where findings begin to fire. docs/findings.md explains each."""

    imbalance: float = Field(3, gt=1)
    strong_imbalance: float = Field(10, gt=1)
    extreme_imbalance: float = Field(100, gt=1)
    recall_gap: float = Field(0.2, ge=0, le=1)
    few_examples: int = Field(100, ge=0)
    very_few_examples: int = Field(30, ge=0)
    flattering_auc: float = Field(0.9, ge=0, le=1)
    low_average_precision: float = Field(0.5, ge=0, le=1)
    calibration_error: float = Field(0.05, ge=0, le=1)
    threshold_gain: float = Field(0.1, ge=0, le=1)
    perfect: float = Field(0.999, ge=0, le=1)
    small_group: int = Field(30, ge=0)
    gap_group: int = Field(30, ge=0)
    barely_better: float = Field(0.05, ge=0, le=1)
    regression_size: float = Field(0.01, ge=0)
    gap_size: float = Field(1.1, ge=1)
    oe_error: float = Field(0.1, ge=0)
    group_oe_ratio: float = Field(1.25, ge=1)
    impact_ratio: float = Field(0.8, ge=0, le=1)
    psi: float = Field(0.1, ge=0)
    drift_size: float = Field(1.1, ge=1)
    ordered_gaps: bool = False


class CardIssue(Settings):
    issue: Text
    owner: Text | None = None
    date: Text | None = None


class Card(Settings):
    """What the owner states about the model."""

    name: Text | None = None
    version: Text | None = None
    owner: Text | None = None
    intended_use: Text | None = None
    outcome_definition: Text | None = None
    evaluation_data: Text | None = None
    data_period: Text | None = None
    training_time: Text | None = None
    prediction_time: Text | None = None
    limitations: Texts = ()
    conclusion: Text | None = None
    conditions: Texts = ()
    open_issues: tuple[CardIssue, ...] = ()
    logo: Path | None = None
    sign_off: Texts = ()


def split_class_name(text: str) -> tuple[str, str]:
    """A label and its new name. Either may be one such as <=50K."""
    found = re.fullmatch(r"(.*?[^<>!])=(.+)", text, re.DOTALL) or re.fullmatch(r"(.+?)=(.+)", text, re.DOTALL)
    if found is None or not (found[1].strip() and found[2].strip()):
        raise ReportError(f"--class-name takes LABEL=NAME, such as 1=default, not {quote(text)}.")
    return found[1].strip(), found[2].strip()


class ReadingOptions(Settings):
    """How one input is read."""

    truth: Annotated[str | tuple[str, ...] | None, BeforeValidator(_one_or_many)] = option(
        COLUMNS, None, "[CLASS=]COL", "Column of true labels, or one column of 0 and 1 per class."
    )
    predicted: Text | None = option(COLUMNS, None, "COL", "Column of predicted labels, or 'none'.")
    score: Texts = option(
        COLUMNS, (), "[CLASS=]COL", "The positive class's score, a vector per row, one column per class, or 'none'."
    )
    top_score: Text | None = option(COLUMNS, None, "COL", "Column that holds the predicted class's probability.")
    positive: Text | None = option(COLUMNS, None, "LABEL", "The positive class; on multiclass data, against the rest.")
    threshold: Annotated[float | str | None, _number_or(NO_THRESHOLD, *OPERATING_POINTS)] = option(
        COLUMNS, None, "T", "Positive when score >= T. 'none' for a risk model, or an operating point such as 'youden'."
    )
    classes: Annotated[tuple[Text, ...], BeforeValidator(_comma_separated)] = option(
        COLUMNS, (), "A,B,C", "Every class, in the order of a score vector."
    )
    class_name: Texts = option(COLUMNS, (), "LABEL=NAME", "Rename a class, such as 1=default.")
    abstain: Texts = option(
        COLUMNS, (), "VALUE", "An answer that is wrong and is no class; 'missing' for empty ones, 'unknown' for any."
    )
    logits: bool | None = option(COLUMNS, None, "", "Scores are logits. Default: if their column's name says so.")
    lower_is_positive: bool = option(COLUMNS, False, "", "Low scores mean the positive class, as on a scorecard.")

    truth_file: Place = option(ROWS, None, "FILE", "Truth kept apart; joined by id, or else by position.")
    id: Text | None = option(ROWS, None, "COL", "Column that identifies a row, or 'none'.")
    weight: Text | None = option(ROWS, None, "COL", "Column of sample weights.")
    cluster: Text | None = option(ROWS, None, "COL", "Rows that belong together, such as one patient's.")
    repeat: Text | None = option(ROWS, None, "COL", "Training runs of one recipe on the same rows, or 'file'.")
    fold: Text | None = option(ROWS, None, "COL", "Column of cross-validation folds, or 'none'.")
    where: Texts = option(ROWS, (), "COL=VALUE", "Keep only these rows. Also with !=, <, <=, > or >=.")
    drop_missing: bool = option(ROWS, False, "", "Leave out, and count, rows that have no prediction.")
    common_rows: bool = option(
        ROWS, False, "", "Use the ids that a baseline or a truth file shares with the predictions; count the rest."
    )
    pool: bool = option(ROWS, False, "", "Evaluate a file that stacks several models or splits as one.")

    no_header: bool = option(READING, False, "", "The first row is data. Columns are named 1, 2 and so on.")
    encoding: Text = option(READING, "utf-8-sig", "NAME", "Encoding of text files. Default: UTF-8.")
    decimal: Literal[".", ","] | None = option(READING, None, ".|,", "Decimal mark, where 1,234 could mean either.")
    date_format: Text | None = option(READING, None, "FORMAT", "How a column writes dates, such as %d/%m/%Y.")
    label_separator: Text | None = option(READING, None, "TEXT", "Splits a cell into several labels, or 'none'.")
    sheet: Text | None = option(READING, None, "NAME", "Worksheet of a spreadsheet.")

    slice: Texts = option(AUDITS, (), "COL[+COL]", "Metrics per group, or per intersection.")
    slice_bins: int | None = option(
        AUDITS, None, "N", "Quantile bins for a numeric slice; 0 keeps values. Default: 4, but codes are kept.", ge=0
    )
    show: Texts = option(AUDITS, (), "COL", "Column to show beside the most confident mistakes.")
    protected: Texts = option(AUDITS, (), "COL[+COL]", "A slice that also gets the adverse-impact table.")
    scan: Texts = option(AUDITS, (), "COL", "Search this column for weak groups, or 'all'.")

    reference_where: Texts = option(VALIDATION, (), "COL=VALUE", "The reference's rows; alone, in the same file.")
    grade: Text | None = option(VALIDATION, None, "COL", "Column of risk grades, which serve as the bands.")
    time: Text | None = option(VALIDATION, None, "COL", "Column of dates, for performance over time.")
    every: Annotated[Period | None, BeforeValidator(_lower)] = option(
        VALIDATION, None, "PERIOD", "day, week, month, quarter or year. Default: one that suits the dates."
    )

    @property
    def cut(self) -> float | None:
        """The threshold, if it is given as a number."""
        return None if isinstance(self.threshold, str) else self.threshold

    def class_names(self) -> list[tuple[str, str]]:
        return [split_class_name(text) for text in self.class_name]

    @property
    def truths(self) -> tuple[str, ...]:
        return (self.truth,) if isinstance(self.truth, str) else self.truth or ()


class StatisticsOptions(Settings):
    """What is computed from the rows, and how."""

    min_recall: float | None = option(AUDITS, None, "R", "Find the best precision at this recall.", ge=0, le=1)
    min_precision: float | None = option(AUDITS, None, "P", "Find the best recall at this precision.", ge=0, le=1)
    max_fpr: float | None = option(AUDITS, None, "F", "Find the best recall within this FPR.", ge=0, le=1)
    cost_fp: float | None = option(AUDITS, None, "C", "Cost of a false alarm.", ge=0)
    cost_fn: float | None = option(AUDITS, None, "C", "Cost of a miss.", ge=0)
    prevalence: float | None = option(AUDITS, None, "P", "Share of positives expected in deployment.", gt=0, lt=1)

    bands: Numbers = option(VALIDATION, (), "N|A,B", "Risk bands: this many quantiles, or these edges.")
    net_benefit: Numbers = option(VALIDATION, (), "A,B", "The risks at which to tabulate net benefit.")

    confidence: float = option(STATISTICS, 0.95, "LEVEL", "Level of all intervals. Default: 0.95.", ge=0.5, le=0.999)
    seed: int = option(STATISTICS, 0, "N", "Recorded, but changes nothing: no figure is simulated.", ge=0)
    beta: float = option(STATISTICS, 2, "B", "Weight of recall in F-beta. Default: 2.", gt=0, le=1000)
    partial_fpr: float = option(STATISTICS, 0.1, "F", "Partial AUC runs up to this FPR. Default: 0.1.", gt=0, le=1)
    top_k: int | None = option(STATISTICS, None, "K", "k of top-k accuracy. Default: 2, or 5 past ten classes.", ge=1)
    limits: Limits = Field(default_factory=lambda: Limits.model_validate({}))

    @property
    def band_count(self) -> int | None:
        """The number of quantile bands, where --bands gives that and not edges."""
        is_count = len(self.bands) == 1 and self.bands[0].is_integer() and 2 <= self.bands[0] <= _MOST_BANDS
        return int(self.bands[0]) if is_count else None

    def top_k_for(self, classes: int) -> int:
        return self.top_k or (2 if classes <= 10 else 5)


class Options(StatisticsOptions, ReadingOptions):
    """The public options, which are flat. Each stage is given its own part of them."""

    audit: bool = option(AUDITS, False, "", "Add sign-off lines, and list what the model card leaves out.")

    reference: Place = option(
        VALIDATION, None, "FILE", "Another sample scored by this model, such as development data."
    )

    baseline: Place = option(CHECKS, None, "FILE", "Another model's predictions, an earlier report, or git:REV.")
    baseline_score: Texts = option(CHECKS, (), "[CLASS=]COL", "The baseline's score; alone, in the same file.")
    baseline_predicted: Text | None = option(CHECKS, None, "COL", "The baseline's labels; alone, in the same file.")
    baseline_threshold: Annotated[float | str | None, _number_or(OWN_THRESHOLD)] = option(
        CHECKS, None, "T|own", "The baseline's threshold; 'own' keeps its labels. Default: --threshold."
    )
    gate: Texts = option(CHECKS, (), "EXPR", "A check such as 'recall[fraud].low >= 0.7'.")
    slice_gate: Texts = option(CHECKS, (), "EXPR", "A check that every group must pass.")
    fail_on: Annotated[Severity | None, BeforeValidator(_lower)] = option(
        CHECKS, None, "SEVERITY", "Fail on findings from this severity up: note, warning or critical."
    )
    ignore: Texts = option(CHECKS, (), "CODE", "Acknowledge a finding: it is listed, but fails nothing.")

    name: Text | None = option(OTHER, None, "TEXT", "The model's name. Default: the file's stem.")
    title: Text | None = option(OTHER, None, "TEXT", "The report's title.")
    paper: Annotated[Paper, BeforeValidator(_lower)] = option(OTHER, "a4", "a4|letter", "Paper size. Default: a4.")
    templates: Path | None = option(OTHER, None, "DIR", "Folder whose templates or CSS replace the built-in ones.")
    scheduler: str | None = option(OTHER, None, "ADDRESS", "Run on a Dask cluster; 'local' starts one.")
    output: Annotated[tuple[Path, ...], BeforeValidator(_many)] = ()
    card: Card = Field(default_factory=Card)

    @property
    def has_baseline_columns(self) -> bool:
        return bool(self.baseline_score or self.baseline_predicted)

    def for_reading(self) -> ReadingOptions:
        return ReadingOptions.model_construct(**{name: getattr(self, name) for name in ReadingOptions.model_fields})

    def for_statistics(self) -> StatisticsOptions:
        fields = StatisticsOptions.model_fields
        return StatisticsOptions.model_construct(**{name: getattr(self, name) for name in fields})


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
PATH_OPTIONS = ("truth_file", "baseline", "reference", "templates", "manifest", "output", "logo")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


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
    if (options.cost_fp is None) != (options.cost_fn is None):
        raise ReportError("--cost-fp and --cost-fn go together. Give both.")
    if options.slice_gate and not (options.slice or options.protected):
        raise ReportError("--slice-gate needs groups. Add --slice COL.")
    if options.top_score and set(options.score) - {NO_COLUMN}:
        raise ReportError("--score and --top-score are two readings of the scores. Give one.")
    if options.bands and options.grade:
        raise ReportError("--bands and --grade are two ways to make the bands. Give one.")
    if options.every and not options.time:
        raise ReportError("--every needs dates. Add --time COL.")
    if options.card.conditions and not options.card.conclusion:
        raise ReportError("The card has conditions, but no conclusion that they qualify. Add card.conclusion.")
    if not all(0 < risk < 1 for risk in options.net_benefit):
        raise ReportError("--net-benefit takes risks between 0 and 1, such as 0.05,0.1.")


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
