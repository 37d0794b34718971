"""A baseline's predictions: where they are, how they are read, and their rows matched with the model's."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.analyses.drift.periods import Immature
from reportgen.analyses.measurement import Measured, measure_runs
from reportgen.analyses.study import Inputs, Opened, with_own_metrics
from reportgen.analyses.thresholds import ThresholdChoice
from reportgen.errors import ReportError
from reportgen.options import NO_COLUMN, OWN_THRESHOLD, ReadingOptions, flag
from reportgen.read.dataset import Dataset, open_dataset
from reportgen.read.pairs import pair_up
from reportgen.read.survey.reader import Progress
from reportgen.read.table.blocks import Source
from reportgen.read.table.conditions import parse_condition
from reportgen.records import Reading
from reportgen.rows import Pair, Predictions, Problem
from reportgen.settings import Options
from reportgen.wording import plain, quote

_OWN_READING = ("score", "predicted", "threshold")  # each has a twin, such as --baseline-score


def _given(options: Options) -> list[str]:
    return [name for name in _OWN_READING if getattr(options, f"baseline_{name}") not in (None, ())]


def has_baseline(inputs: Inputs, options: Options) -> bool:
    return inputs.baseline is not None or bool(_given(options))


@dataclass(frozen=True)
class Baseline:
    name: str
    opened: Opened
    in_same_file: bool
    options: Options
    chosen_cut: ThresholdChoice | None = None  # where --threshold names an operating point

    @property
    def source(self) -> Source:
        return self.opened.baseline or self.opened.predictions

    @property
    def file_names(self) -> tuple[str, str]:
        """The model's and the baseline's, for messages."""
        return self.opened.predictions.name, self.source.name

    @property
    def columns_to_pass_over(self) -> tuple[str, ...]:
        """The baseline's own, which the model must not be given by detection."""
        if not self.in_same_file:
            return ()
        given = filter(None, (*self.options.baseline_score, self.options.baseline_predicted))
        return tuple(text if self.source.find(text) else text.partition("=")[2] or text for text in given)

    def _reading_for(self, problem: Problem) -> ReadingOptions:
        options = self.options
        changes: dict[str, Any] = {"fold": NO_COLUMN, "positive": problem.positive}
        changes["task"] = "regression" if problem.task == "regression" else options.task
        if options.cluster and self.source.find(options.cluster) is None:
            changes["cluster"] = None  # pairing gives it the model's
        if not all(self.source.find(parse_condition(each, self.source.header)[0]) for each in options.reference_where):
            changes["reference_where"] = ()  # it holds only the rows to evaluate
        if self.in_same_file and options.has_baseline_columns:
            # Whatever else the file holds is the model's.
            changes |= {"score": (NO_COLUMN,), "top_score": None, "predicted": NO_COLUMN}
        if options.baseline_score:
            changes |= {"score": options.baseline_score, "top_score": None}
        if options.baseline_predicted:
            changes["correct" if problem.task == "graded" else "predicted"] = options.baseline_predicted
        if self._keeps_its_labels:
            changes["threshold"] = None
        elif options.baseline_threshold is not None:
            changes["threshold"] = options.baseline_threshold
        elif self.chosen_cut is not None:
            changes["threshold"] = self.chosen_cut.threshold
        # Its groups and other columns are the model's, so its file need not hold them.
        return self.opened.baseline_options.asking_for(()).having(**changes)

    @property
    def shares_the_threshold(self) -> bool:
        return self.options.baseline_threshold is None and not self._keeps_its_labels

    @property
    def _keeps_its_labels(self) -> bool:
        threshold, labels = self.options.baseline_threshold, self.options.baseline_predicted
        return threshold == OWN_THRESHOLD or (threshold is None and labels not in (None, NO_COLUMN))

    def _blamed(self, error: ReportError) -> ReportError:
        """Reading knows the model's options only, and changing one of those would not mend the baseline."""

        def twin(found: re.Match[str]) -> str:
            was_inherited = found[1] is not None and found[2] not in _given(self.options)
            if was_inherited:
                return f"{found[0]}; --baseline-{found[2]} names the baseline's"
            return f"{found[1] or ''}--baseline-{found[2]}"

        return ReportError(re.sub(rf"(given to )?--({'|'.join(_OWN_READING)})\b", twin, str(error)))

    def dataset(self, problem: Problem, progress: Progress) -> Dataset:
        """Read for comparison with a model of this problem, whose positive class it gets."""
        reading, truth = self._reading_for(problem), self.opened.truth
        try:
            found = open_dataset(self.source, truth, reading, compared=True, purpose="baseline", progress=progress)
        except ReportError as error:
            raise self._blamed(error) from None
        if self.options.positive is None and found.codebook.choice.doubt:
            raise self._blamed(ReportError(found.codebook.choice.doubt))
        return with_own_metrics(found, reading)

    def notes(self, theirs: Problem, reading: Reading) -> list[str]:
        """On where its labels come from, if that may come as a surprise."""
        if theirs.threshold is None:
            return []
        if chosen := self.chosen_cut:
            return [f"The baseline was cut at its own {quote(chosen.label)} point, {plain(chosen.short_threshold)}."]
        cut = plain(theirs.in_users_units(theirs.threshold))
        if reading.threshold_assumed:
            if not self._keeps_its_labels:
                return []
            return [f"The baseline has no labels of its own, so its scores were cut at an assumed {cut}."]
        if self.options.baseline_threshold is not None:
            return [f"The baseline's scores were cut at {cut}."]
        if "predicted" in reading.columns:
            return [
                f"--threshold also cut the baseline's scores at {cut}, in place of its own labels. To keep those, "
                "give --baseline-threshold own."
            ]
        return [f"--threshold also cut the baseline's scores at {cut}. If it uses another, give --baseline-threshold."]


def _is_same_input(first: Any, second: Any) -> bool:
    if not all(isinstance(each, str | os.PathLike) for each in (first, second)):
        return first is second
    try:
        return Path(first).samefile(second)
    except OSError:  # an address, or a pattern
        return str(first) == str(second)


def _name_in_same_file(options: Options) -> str:
    scores = [given for given in options.baseline_score if given != NO_COLUMN]
    if len(scores) == 1:
        return scores[0]
    if options.baseline_predicted not in (None, NO_COLUMN):
        return options.baseline_predicted or ""
    if scores or options.baseline_threshold is None:
        return "baseline"
    is_a_number = isinstance(options.baseline_threshold, float)
    return f"cut at {plain(float(options.baseline_threshold))}" if is_a_number else "own labels"


def baseline_of(inputs: Inputs, opened: Opened, options: Options) -> Baseline | None:
    """None unless the baseline is predictions."""
    given = [flag(f"baseline_{name}") for name in _given(options)]
    if options.truth == NO_COLUMN and has_baseline(inputs, options):
        raise ReportError("A comparison with a baseline needs the truth. Drop the baseline, or --truth none.")
    pairs_common_rows = options.common_rows and inputs.truth is None
    if opened.stored_baseline is not None and (given or pairs_common_rows):
        raise ReportError(
            f"{given[0] if given else '--common-rows'} needs the baseline's predictions, and this baseline is a "
            "stored report. Give its predictions to --baseline, or drop it."
        )
    if opened.baseline is None and not given:
        if pairs_common_rows:
            raise ReportError("--common-rows needs a second file. Add --baseline FILE or --truth-file FILE.")
        return None
    in_same_file = opened.baseline is None or _is_same_input(inputs.predictions, inputs.baseline)
    name = opened.baseline_name
    if in_same_file and given and inputs.baseline_name is None:
        name = _name_in_same_file(options)
    return Baseline(name, opened, in_same_file, options)


@dataclass(frozen=True)
class PairedBaseline:
    """A baseline's predictions: read, matched with the model's rows, and measured."""

    baseline: Baseline
    reading: Reading
    pair: Pair  # of the first runs
    measured: Measured
    common: Mapping[str, Predictions] | None  # the model's runs on the rows that both have, if it has more


def _with_the_models_slices(pair: Pair) -> Predictions:
    """The baseline of a pair."""
    groupings, codes = pair.model.problem.groupings, pair.model.rows.groups
    slices = [index for index, grouping in enumerate(groupings) if grouping.kind == "slice"]
    return replace(
        pair.baseline,
        problem=replace(pair.baseline.problem, groupings=tuple(groupings[index] for index in slices)),
        rows=replace(pair.baseline.rows, groups=tuple(codes[index] for index in slices)),
    )


def paired_baseline(
    baseline: Baseline, models: Mapping[str, Predictions], immature: Immature | None, progress: Progress
) -> PairedBaseline:
    """`models` are the model's runs."""
    first = next(iter(models.values()))
    dataset = baseline.dataset(first.problem, progress)

    def paired(model: Predictions, other: Predictions) -> Pair:
        pair = pair_up(model, other, baseline.file_names, common_rows=baseline.options.common_rows)
        return immature.left_out_of_pair(pair) if immature else pair

    runs = dataset.runs()
    pairs = {label: paired(first, run) for label, run in runs.items()}
    pair, common = next(iter(pairs.values())), None
    if pair.left_out[0]:
        common = {label: paired(model, next(iter(runs.values()))).model for label, model in models.items()}
    del runs  # they may be a second copy of the baseline's rows, in another order
    theirs = measure_runs({label: _with_the_models_slices(each) for label, each in pairs.items()}, baseline.options)
    return PairedBaseline(baseline, dataset.reading, pair, theirs, common)
