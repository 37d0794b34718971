"""A user's function as a metric. Nothing is known of its insides, so its influence comes from a block jackknife."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.errors import ReportError
from reportgen.functions import OwnFunction, failure, is_a_loss
from reportgen.hashing import scrambled
from reportgen.records import split_average
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.metrics import JACKKNIFE_BLOCKS, METRICS, Measure, WholeMetric
from reportgen.stats.samples import Sample
from reportgen.stats.tally import Tally
from reportgen.wording import capitalised, printable, quote, shorten

_SCORES = ("y_score", "y_scores", "y_prob", "y_proba", "y_pred_proba", "score", "scores", "proba", "probabilities")
_FORM = "Write it as f(y_true, y_pred) or f(y_true, y_score)."


class _Undefined(Exception):
    """Its text follows the function's name."""


def _as_in_the_file(labels: Sequence[str], abstains: bool) -> Array:
    """The classes, as numbers or booleans if all of them are; and then no answer."""
    if {label.casefold() for label in labels} <= {"true", "false"} and not abstains:
        return np.array([label.casefold() == "true" for label in labels])
    try:
        numbers = np.array([*labels, *["nan"] * abstains], dtype=float)
    except ValueError:
        return np.array([*labels, ""])
    return numbers.astype(int) if np.all(numbers % 1 == 0) else numbers


@dataclass(frozen=True)
class _Call:
    """What a function takes, by its parameters' names."""

    function: Callable[..., Any]
    problem: Problem

    @cached_property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.function).parameters)

    @cached_property
    def answers(self) -> list[str]:
        """The parameters that follow the truth: the predictions, the scores, or both."""
        first, second = [*self.parameters, "", ""][1:3]
        takes_both = second == "y_pred" if first in _SCORES else second in _SCORES
        return [first, second] if takes_both else [first]

    @property
    def takes_scores(self) -> bool:
        return any(name in _SCORES for name in self.answers)

    @property
    def gets_zeros_and_ones(self) -> bool:
        """A lone score is the positive class's, and labels would not say which that is."""
        return self.takes_scores and self.problem.task == "binary"

    @cached_property
    def labels(self) -> Array:
        classes = ("0", "1") if self.gets_zeros_and_ones else self.problem.classes
        return _as_in_the_file(classes, self.problem.abstains)

    def lack(self) -> str | None:
        """What it takes, and the data does not have."""
        if self.takes_scores and self.problem.scores != "class":
            return "takes scores, and this data has none for each class. Name them with --score, or take y_pred."
        if self.problem.classes and not self.problem.has_labels and not set(self.answers) <= set(_SCORES):
            return "takes predicted labels, and this data has none. Give --threshold, or take y_score."
        return None

    def fault(self) -> str | None:
        """Why its figure would be wrong."""
        if self.problem.weighted and "sample_weight" not in self.parameters:
            return "takes no sample_weight, so it would ignore --weight. Add that parameter, and use it."
        constants = getattr(getattr(self.function, "__code__", None), "co_consts", ())
        if self.gets_zeros_and_ones and any(label in constants for label in self.problem.classes):
            return f"names a class, but beside scores y_true is 1 for {quote(self.problem.classes[1])} and otherwise 0."
        return None

    def _decoded(self, labels: Any) -> Any:
        if self.problem.task == "multilabel":
            return labels.T.astype(int)
        return self.labels[labels] if self.problem.classes else labels.copy()

    def _answer(self, name: str, rows: Rows) -> Any:
        if name not in _SCORES:
            return self._decoded(rows.predicted)
        assert rows.scores is not None
        return (rows.scores[0] if self.problem.task == "binary" else rows.scores.T).copy()

    def __call__(self, rows: Rows) -> float:
        """The function gets copies, which it may change."""
        keywords = {"sample_weight": np.ones(len(rows)) if rows.weights is None else rows.weights.copy()}
        if self.problem.task == "binary":
            keywords["pos_label"] = self.labels[1].item()
        keywords = {name: value for name, value in keywords.items() if name in self.parameters}
        arguments = self._decoded(rows.truth), *(self._answer(name, rows) for name in self.answers)
        try:
            found = self.function(*arguments, **keywords)
        except (Exception, SystemExit) as error:
            raise _Undefined(f"raised {failure(error)}.") from None
        if np.ndim(found) or np.asarray(found).dtype.kind not in "biuf" or not math.isfinite(found):
            said = found if isinstance(found, float) else " ".join(repr(found).split())
            raise _Undefined(f"returned {shorten(printable(str(said)), 60)}, which is not one finite number.")
        return float(found)


def _blocks(rows: Rows, weights: Array) -> Array:
    """Each row's block, or -1 if it has no weight. They follow no pattern of the rows, and keep clusters whole."""
    units = np.arange(len(rows)) if rows.clusters is None else rows.clusters
    distinct, unit = np.unique(units[weights > 0], return_inverse=True)
    blocks = np.full(len(rows), -1)
    blocks[weights > 0] = (scrambled(distinct.astype(np.uint64)).argsort().argsort() % JACKKNIFE_BLOCKS)[unit]
    return blocks


def _jackknife(call: _Call, rows: Rows) -> Array:
    """One row of each block bears all the block's influence. Two models get the same blocks, and so are paired."""
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    blocks, influence = _blocks(rows, weights), np.zeros(len(rows))
    count = int(blocks.max()) + 1
    if count < 2:
        return influence + np.nan
    try:
        without = np.array([call(rows.take(np.flatnonzero(blocks != block))) for block in range(count)])
    except _Undefined:
        return influence + np.nan
    if np.ptp(without) > 1e-13 * np.abs(without).max():
        bearers = np.unique(blocks, return_index=True)[1][-count:]
        influence[bearers] = (without.mean() - without) * math.sqrt(1 - 1 / count) / weights[bearers]
    return influence


@dataclass(eq=False, kw_only=True)
class OwnMetric(WholeMetric):
    compute: OwnFunction
    own = True

    def measure(self, tally: Tally) -> Measure[Sample]:
        sample, call = tally.sample, _Call(self.compute.load(), tally.problem)
        assert sample is not None
        value, reasons = np.full(tally.count, np.nan), np.full(tally.count, "", dtype=object)
        influence = np.zeros(len(sample))
        for part, span, _ in sample.weighted_parts():
            rows = sample.rows.view(span)
            try:
                value[part] = call(rows)
            except _Undefined as why:
                reasons[part] = f"{_named(self.compute)} {why}"
            else:
                influence[span] = _jackknife(call, rows)
        return Measure(value, lambda piece: influence[piece.span], undefined=reasons)


def _named(function: OwnFunction) -> str:
    return f"The metric {quote(function.attribute)}"


def check_functions(functions: Sequence[OwnFunction], taken: Sequence[str]) -> None:
    """Before any row is read. `taken` are the names of figures other than metrics."""
    names = [function.name for function in functions]
    for function in functions:
        if function.name in (*METRICS, *taken) or names.count(function.name) > 1:
            raise ReportError(f"{_named(function)} has the name of another figure. Rename the function.")
        if average := split_average(function.name)[1]:
            raise ReportError(f"{_named(function)} ends in _{average}, as reportgen's own averages do. Rename it.")
        loaded = function.load()
        try:
            inspect.signature(loaded).bind_partial(None, None)
        except (TypeError, ValueError):
            raise ReportError(f"{_named(function)} does not take the truth and an answer. {_FORM}") from None


def own_metrics(functions: Sequence[OwnFunction], problem: Problem, all_needed: bool) -> tuple[OwnMetric, ...]:
    """Those that this data can feed. A baseline may lack the scores that the model has."""
    found = []
    for function in functions:
        call, name = _Call(function.load(), problem), function.attribute
        if why := call.fault() or (all_needed and call.lack()):
            raise ReportError(f"{_named(function)} {why}")
        if call.lack():
            continue
        better: Any = "lower" if is_a_loss(function.name) else "higher"
        metric = OwnMetric(
            capitalised(name.replace("_", " ").strip()) or name,
            f"A metric of the author's own, which reportgen has not checked. By its name, {better} is better.",
            f"{name}({', '.join(['y_true', *call.answers])})",
            name=function.name, better=better, lowest=None, highest=None, interval="jackknife", compute=function,
        )  # fmt: skip
        found.append(metric)
    return tuple(found)
