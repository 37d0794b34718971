"""Measuring one model: its rows are tallied block by block, and the engine and each analysis read the tally."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from reportgen.analyses import ANALYSES, Results
from reportgen.analyses.calibration import OF_CALIBRATION
from reportgen.analyses.runs.results import as_typical_run
from reportgen.read.dataset import Dataset
from reportgen.read.survey.codebook import Codebook
from reportgen.read.survey.reader import PartReader, Progress
from reportgen.records import Group
from reportgen.rows import Predictions, Problem, RowNames, Rows
from reportgen.settings import Options
from reportgen.stats.arithmetic import either
from reportgen.stats.evaluation import evaluate
from reportgen.stats.pairing import Run
from reportgen.stats.results import Groups, Measurement, measure
from reportgen.stats.tally import Tally, tally_rows
from reportgen.workers import Workers

_IN_DEPLOYMENT = (*OF_CALIBRATION, "selection_rate", "recall", "fpr")


@dataclass(frozen=True)
class Measured:
    """One or more training runs, which hold the same rows in the same order and have the same classes."""

    runs: Sequence[Run]  # none, where the rows are not held
    results: Results  # their means
    slices: Sequence[Sequence[Group]] = ()  # each run's own, where groups are to be compared
    gathered: Mapping[type, Any] = field(default_factory=dict)  # what each analysis kept of the typical run


@dataclass(frozen=True)
class _Tallies:
    whole: Tally
    groups: dict[int, Tally]  # by grouping, with its groups as the parts

    def __add__(self, other: "_Tallies") -> "_Tallies":
        groups = {index: tally + other.groups[index] for index, tally in self.groups.items()}
        return _Tallies(self.whole + other.whole, groups)

    def groupings(self, only: Collection[str] | None = None) -> list[Groups]:
        return [Groups(tally.problem.groupings[index], evaluate(tally, only)) for index, tally in self.groups.items()]


def _tallies(rows: Rows, problem: Problem, options: Options) -> _Tallies:
    groups = {
        index: tally_rows(rows, problem, options, rows.groups[index], len(grouping.labels))
        for index, grouping in enumerate(problem.groupings)
        if grouping.kind in ("slice", "fold")
    }
    return _Tallies(tally_rows(rows, problem, options), groups)


def _deployed_tallies(rows: Rows, problem: Problem, options: Options) -> _Tallies | None:
    if not problem.can_be_deployed:
        return None
    weighted = replace(problem, weighted=True, deployment=None, has_costs=False, metrics=())
    return _tallies(problem.as_deployed(rows), weighted, options)


@dataclass(frozen=True)
class _Totals:
    sample: _Tallies
    deployed: _Tallies | None
    gathered: dict[type, Any]  # by analysis

    def __add__(self, other: "_Totals") -> "_Totals":
        gathered = {analysis: either(kept, other.gathered[analysis]) for analysis, kept in self.gathered.items()}
        return _Totals(self.sample + other.sample, either(self.deployed, other.deployed), gathered)


def _total(blocks: Iterable[tuple[Rows, RowNames]], problem: Problem, options: Options) -> _Totals | None:
    totals = None
    for rows, names in blocks:
        gathered: dict[type, Any] = {type(each): each.gather(rows, names, problem, options) for each in ANALYSES}
        block = _Totals(_tallies(rows, problem, options), _deployed_tallies(rows, problem, options), gathered)
        totals = either(totals, block)
    return totals


def _total_of_part(reader: PartReader, codebook: Codebook, options: Options) -> _Totals | None:
    return _total(reader.predictions(codebook), codebook.problem, options)


def _measure(totals: _Totals | None, options: Options) -> tuple[Measurement, Results]:
    assert totals is not None
    run = replace(measure(totals.sample.whole), groupings=totals.sample.groupings(), gathered=totals.gathered)
    if weighted := totals.deployed:
        run = replace(run, deployed=replace(measure(weighted.whole), groupings=weighted.groupings(_IN_DEPLOYMENT)))
    results = Results.model_construct(**vars(run.performance))
    for analysis in ANALYSES:
        results = analysis.measure(run, results, options)
    return run, results


def measure_dataset(dataset: Dataset, options: Options, workers: Workers | None, progress: Progress) -> Measured:
    """Part by part, so that the rows need not fit in memory."""
    each = partial(_total_of_part, codebook=dataset.codebook, options=options)
    parts = workers.in_order(each, dataset.readers) if workers else map(each, dataset.readers)
    totals = None
    for done, part in enumerate(parts, 1):
        totals = either(totals, part)
        progress("Counting", done / len(dataset.readers))
    run, results = _measure(totals, options)
    return Measured((), results, gathered=run.gathered)


def measure_runs(models: Mapping[str, Predictions], options: Options) -> Measured:
    """`models` are the runs, by their labels. A lone run gives its own figures."""
    runs, each = [], []
    for model in models.values():
        run, results = _measure(_total(model.blocks(), model.problem, options), options)
        runs.append(replace(run, model=model))
        each.append(results)
    means = each[0]
    if len(runs) > 1:
        means = as_typical_run(list(models), each)
        for analysis in ANALYSES:
            means = analysis.average(runs, each, means, options)
    typical = next((place for place, run in enumerate(means.repeats) if run.typical), 0)
    return Measured([each.run for each in runs], means, [results.slices for results in each], runs[typical].gathered)
