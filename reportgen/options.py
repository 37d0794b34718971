"""How an option is declared, and those of reading and of the statistics. Each analysis declares its own."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from reportgen.addresses import Location, location_of
from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError
from reportgen.functions import own_functions
from reportgen.json_text import encodable
from reportgen.wording import listing, quote

Severity = Literal["note", "warning", "critical"]
Paper = Literal["a4", "letter"]
# Given in place of a column, this turns its detection off.
NO_COLUMN = "none"
# Given in place of a column, where an analysis picks its own.
ALL_COLUMNS = "all"
# Given in place of a threshold: a risk model, whose scores are never cut.
NO_THRESHOLD = "none"
OWN_THRESHOLD = "own"
# Given in place of a date format: it is still detected, but a year of two digits comes last.
YEAR_LAST = "year-last"
OPERATING_POINTS = (
    *("youden", "best-f1", "min-recall", "min-precision", "max-fpr", "min-cost"),
    *("assured-recall", "assured-precision", "assured-fpr", "budget"),
)


def _text(value: Any) -> Any:
    if isinstance(value, str):
        return encodable(str(value))  # a terminal in another encoding passes bytes that are no text
    # Labels and column names are often numbers or booleans, NumPy's among them.
    return str(value) if isinstance(value, int | float | date) or hasattr(value, "dtype") else value


def as_list(value: Any) -> Any:
    if isinstance(value, Mapping):
        lists = {key: items if isinstance(items, list | tuple) else [items] for key, items in value.items()}
        return [f"{key}={item}" for key, items in lists.items() for item in items]
    return [value] if isinstance(value, str | Path | int | float) else value


def _one_or_many(value: Any) -> Any:
    """One value stays a string, which is how stored reports hold it."""
    values = as_list(_text(value))
    if not isinstance(values, list | tuple):
        return values
    texts = tuple(map(_text, values))
    return texts[0] if len(texts) == 1 else texts or None


def _comma_separated(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def in_lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _location(value: Any) -> Any:
    return location_of(value) if isinstance(value, str | os.PathLike) else value


def number_or(*words: str) -> BeforeValidator:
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


def _cost(value: Any) -> Any:
    """A number, or else the name of a column."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        return value
    if not 0 <= number < math.inf:
        raise ValueError("Give zero or a positive number, or a column")
    return number


def _numbers(value: Any) -> Any:
    return [value] if isinstance(value, int | float) else _comma_separated(value)


def _ascending(numbers: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(sorted(set(numbers)))


Numbers = Annotated[tuple[float, ...], BeforeValidator(_numbers), AfterValidator(_ascending)]
Cost = Annotated[float | str | None, BeforeValidator(_cost)]
Place = Annotated[Location | None, BeforeValidator(_location)]
Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list)]
Functions = Annotated[
    tuple[Any, ...], BeforeValidator(own_functions), PlainSerializer(lambda each: tuple(map(str, each)))
]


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


# What an option can need of the data. analyses/needs.py refuses it by name where that is lacking.
# "one model" is no mean over training runs; "every row" is all of them in memory at once.
# "one answer" is one predicted class in each row.
# With "columns", an option bears on reading: `inspect` takes it, and a suggested command keeps it.
# Where a need that begins with "if" is lacking, the option can change no figure, so the report only says that.
Need = Literal[
    "truth",
    "classes",
    "one model",
    "binary",
    "scores",
    "probabilities",
    "one answer",
    "every row",
    "columns",
    "if scores",
    "if labels",
    "if binary scores",
    "if class scores",
    "if both classes",
    "if groups",
    "if dates",
    "if baseline",
    "if text",
    "if workbook",
]


def option(heading: str, default: Any, metavar: str, description: str, *needs: Need, **bounds: Any) -> Any:
    extra: dict[str, Any] = {"heading": heading, "needs": needs}
    return Field(default, title=metavar, description=description, json_schema_extra=extra, **bounds)


class Frozen(BaseModel):
    """What settings and records have in common."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def having(self, **fields: Any) -> Self:
        """A copy with these fields replaced."""
        return self.model_copy(update=fields)


class Settings(Frozen):
    @classmethod
    def with_need(cls, need: Need) -> list[str]:
        extras: dict[str, Any] = {name: declared.json_schema_extra or {} for name, declared in cls.model_fields.items()}
        return [name for name, extra in extras.items() if need in extra.get("needs", ())]

    def needing(self, need: Need) -> list[str]:
        """The names of the options that are given, and have this need."""
        return [name for name in self.with_need(need) if getattr(self, name) != type(self).model_fields[name].default]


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
    private_group: int = Field(10, ge=0)
    gap_group: int = Field(30, ge=0)
    barely_better: float = Field(0.05, ge=0, le=1)
    regression_size: float = Field(0.01, ge=0)
    gap_size: float = Field(1.1, ge=1)
    oe_error: float = Field(0.1, ge=0)
    group_oe_ratio: float = Field(1.25, ge=1)
    impact_ratio: float = Field(0.8, ge=0, le=1)
    psi: float = Field(0.1, ge=0)
    drift_size: float = Field(1.1, ge=1)
    surge: float = Field(2, ge=1)
    mature_share: float = Field(0.9, ge=0, le=1)
    unlabelled: float = Field(0.05, ge=0, le=1)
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

    task: Annotated[Literal["regression", "classes"] | None, BeforeValidator(in_lower_case)] = option(
        COLUMNS, None, "KIND", "'regression' or 'classes', where the values do not show which."
    )
    truth: Annotated[str | tuple[str, ...] | None, BeforeValidator(_one_or_many)] = option(
        COLUMNS, None, "[CLASS=]COL", "Column of true labels, or one column of 0 and 1 per class."
    )
    predicted: Text | None = option(COLUMNS, None, "COL", "Column of predicted labels, or 'none'.")
    correct: Text | None = option(
        COLUMNS, None, "COL", "Each row's mark, where there are no classes: true or false, or from 0 to 1."
    )
    score: Texts = option(
        COLUMNS,
        (),
        "[CLASS=]COL",
        "The positive class's score, a vector per row, one column per class, or 'none'.",
        "classes",
    )
    top_score: Text | None = option(
        COLUMNS, None, "COL", "Column that holds the predicted class's probability.", "classes"
    )
    positive: Text | None = option(
        COLUMNS, None, "LABEL", "The positive class; on multiclass data, against the rest.", "classes"
    )
    threshold: Annotated[float | str | None, number_or(NO_THRESHOLD, *OPERATING_POINTS)] = option(
        COLUMNS,
        None,
        "T",
        "Positive when score >= T. 'none' for a risk model, or an operating point such as 'youden'.",
        "classes",
    )
    classes: Annotated[tuple[Text, ...], BeforeValidator(_comma_separated)] = option(
        COLUMNS, (), "A,B,C", "Every class, in the order of a score vector.", "classes"
    )
    ordered: bool = option(
        COLUMNS, False, "", "The classes are a scale: numbers, or words in the order of --classes.", "classes", "truth"
    )
    class_name: Texts = option(COLUMNS, (), "LABEL=NAME", "Rename a class, such as 1=default.", "classes")
    abstain: Texts = option(
        COLUMNS,
        (),
        "VALUE",
        "An answer that is wrong and is no class; 'missing' for empty ones, 'unknown' for any.",
        "classes",
    )
    logits: bool | None = option(
        COLUMNS, None, "", "Scores are logits. Default: if their column's name says so.", "if scores"
    )
    lower_is_positive: bool = option(
        COLUMNS, False, "", "Low scores mean the positive class, as on a scorecard.", "if scores"
    )

    truth_file: Place = option(ROWS, None, "FILE", "Truth kept apart; joined by id, or else by position.")
    id: Text | None = option(ROWS, None, "COL", "Column that identifies a row, or 'none'.")
    weight: Text | None = option(ROWS, None, "COL", "Column of sample weights.")
    count: Text | None = option(ROWS, None, "COL", "How many independent rows each row stands for, or 'none'.")
    cluster: Text | None = option(ROWS, None, "COL", "Rows that belong together, such as one patient's.", "every row")
    repeat: Text | None = option(
        ROWS, None, "COL", "Training runs of one recipe on the same rows, or 'file'.", "every row"
    )
    fold: Text | None = option(ROWS, None, "COL", "Column of cross-validation folds, or 'none'.")
    where: Texts = option(ROWS, (), "COL=VALUE", "Keep only these rows. Also with !=, <, <=, > or >=.")
    drop_missing: bool = option(ROWS, False, "", "Leave out, and count, rows that have no prediction.")
    common_rows: bool = option(
        ROWS, False, "", "Use the ids that a baseline or a truth file shares with the predictions; count the rest."
    )
    pool: bool = option(ROWS, False, "", "Evaluate a file that stacks several models or splits as one.")

    no_header: bool = option(READING, False, "", "The first row is data. Columns are named 1, 2 and so on.", "if text")
    encoding: Text = option(READING, "utf-8-sig", "NAME", "Encoding of text files. Default: UTF-8.", "if text")
    decimal: Literal[".", ","] | None = option(READING, None, ".|,", "Decimal mark, where 1,234 could mean either.")
    date_format: Text | None = option(
        READING, None, "FORMAT", "How a column writes dates, such as %d/%m/%Y.", "if dates"
    )
    label_separator: Text | None = option(
        READING, None, "TEXT", "Splits a cell into several labels, or 'none'.", "classes"
    )
    sheet: Text | None = option(READING, None, "NAME", "Worksheet of a spreadsheet.", "if workbook")

    reference_where: Texts = option(
        VALIDATION, (), "COL=VALUE", "The reference's rows; alone, in the same file.", "truth", "one model", "every row"
    )

    cost_fp: Cost = option(AUDITS, None, "C|COL", "Cost of a false alarm, or a column of them.", "truth", "binary")
    cost_fn: Cost = option(AUDITS, None, "C|COL", "Cost of a miss, or a column of them.", "truth", "binary")
    prevalence: float | None = option(
        AUDITS, None, "P", "Share of positives expected in deployment.", "truth", "binary", gt=0, lt=1
    )
    # Here, so that a baseline and a reference are read with the same ones.
    metric: Functions = option(
        STATISTICS, (), "FILE.py:NAME", "A function of your own, such as f(y_true, y_pred).", "truth", "every row"
    )

    # What the analyses ask for, and their options that say so.
    _columns: tuple[ColumnRequest, ...] = ()
    _column_options: dict[str, Any] = {}

    @property
    def columns(self) -> tuple[ColumnRequest, ...]:
        return self._columns

    @property
    def column_options(self) -> dict[str, Any]:
        return self._column_options

    def asking_for(self, columns: Iterable[ColumnRequest], **column_options: Any) -> "ReadingOptions":
        """The same way of reading, with these requests and no others."""
        reading = ReadingOptions.model_construct(**{name: getattr(self, name) for name in ReadingOptions.model_fields})
        reading._columns, reading._column_options = tuple(columns), column_options
        return reading

    @property
    def cut(self) -> float | None:
        """The threshold, if it is given as a number."""
        return None if isinstance(self.threshold, str) else self.threshold

    @property
    def date_pattern(self) -> str | None:
        return None if self.date_format == YEAR_LAST else self.date_format

    @property
    def cost_columns(self) -> list[ColumnRequest]:
        given = {"cost_fp": (self.cost_fp, "cost of a false alarm", 0), "cost_fn": (self.cost_fn, "cost of a miss", 1)}
        return [
            ColumnRequest(name, (cost,), "amounts", noun, of_class)
            for name, (cost, noun, of_class) in given.items()
            if isinstance(cost, str)
        ]

    def class_names(self) -> list[tuple[str, str]]:
        return [split_class_name(text) for text in self.class_name]

    @property
    def truths(self) -> tuple[str, ...]:
        return (self.truth,) if isinstance(self.truth, str) else self.truth or ()


class StatisticsOptions(Settings):
    """How every figure is computed."""

    confidence: float = option(STATISTICS, 0.95, "LEVEL", "Level of all intervals. Default: 0.95.", ge=0.5, le=0.999)
    beta: float = option(STATISTICS, 2, "B", "Weight of recall in F-beta. Default: 2.", "if labels", gt=0, le=1000)
    partial_fpr: float = option(
        STATISTICS, 0.1, "F", "Partial AUC runs up to this FPR. Default: 0.1.", "if binary scores", gt=0, le=1
    )
    top_k: int | None = option(
        STATISTICS, None, "K", "k of top-k accuracy. Default: 2, or 5 past ten classes.", "if class scores", ge=1
    )
    limits: Limits = Field(default_factory=lambda: Limits.model_validate({}))

    def top_k_for(self, classes: int) -> int:
        return self.top_k or (2 if classes <= 10 else 5)


PATH_OPTIONS = ("truth_file", "baseline", "reference", "templates", "manifest", "output", "rows", "logo")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
