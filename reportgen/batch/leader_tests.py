"""Testing a model against the leader on the ranking metric, on the rows that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.inputs.join.pairing import pair_up
from reportgen.options import OPERATING_POINTS, Options, StatisticsOptions
from reportgen.predictions import Model
from reportgen.report.records import Difference, Record, ReportData
from reportgen.stats.compare.paired import difference_in
from reportgen.stats.runs.recipe import Recipe, run_of


class LeaderTest(Record):
    """A model minus the leader, before any correction."""

    difference: Difference | None


@dataclass(frozen=True)
class Rival:
    label: str
    runs: Sequence[Model]
    report: ReportData
    metric: str
    options: StatisticsOptions

    @cached_property
    def recipe(self) -> Recipe:
        with_scores = self.report.info(self.metric).family != "labels"
        return Recipe([run_of(model, self.options, with_scores) for model in self.runs], self.report)


def reading_as_in(report: ReportData, options: Options) -> Options:
    """Options that give the report's predicted labels, without choosing its threshold again."""
    point = report.point("in-use")
    if options.threshold not in OPERATING_POINTS or point is None:
        return options
    return options.model_copy(update={"threshold": point.threshold})


def _negated(value: float | None) -> float | None:
    return None if value is None else 0.0 - value


def against(leader: Rival, other: Rival) -> LeaderTest:
    # The other model is put in the leader's order, so that the leader's scores are measured only once.
    pairs = [pair_up(leader.runs[0], run, (leader.label, other.label)) for run in other.runs]
    other = replace(other, runs=[pair.baseline for pair in pairs])
    found = difference_in(leader.metric, leader.recipe, other.recipe, pairs[0].translation, leader.options)
    if found is None:
        return LeaderTest(difference=None)
    turned = {"value": _negated(found.value), "low": _negated(found.high), "high": _negated(found.low)}
    return LeaderTest(difference=found.model_copy(update=turned))
