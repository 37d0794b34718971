"""Do a class's events add up to what its probabilities promise: in all rows, and in each group against the rest?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.predictions import Problem
from reportgen.report.records import CalibrationGap
from reportgen.stats.arithmetic import sums_of_the_rest
from reportgen.stats.evaluation import Evaluation
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.clusters import INDEPENDENT
from reportgen.stats.uncertainty.significance import normal_p, poisson_p, with_holm

_THREE_STANDARD_ERRORS = normal_p(3, 1)


@dataclass(frozen=True)
class Events:
    observed: float
    expected: float
    variance: float  # of `observed`, given `expected`. With clusters, widened as an interval would be.
    typical_weight: float

    @property
    def dispersion(self) -> float:
        """The variance for each event. Counts divided by this vary as Poisson counts do."""
        return self.variance / self.observed if self.variance > 0 else self.typical_weight


def events_of(evaluation: Evaluation, tally: Tally) -> dict[int, Events]:
    figures, events = evaluation.scores, {}
    if figures is None:
        return {}
    for index, expected in figures.expected.items():
        moments = figures.classes[index]["oe_ratio"].moments
        if moments is not None:
            # These tests are judged far out in the tail, where few clusters matter most.
            widening = evaluation.score_effects.get((index, "oe_ratio"), INDEPENDENT).widening(
                1 - _THREE_STANDARD_ERRORS
            )
            variance, typical_weight = moments.second * expected**2 * widening, tally.weight / tally.size * widening
            events[index] = Events(figures.support[index], expected, variance, typical_weight)
    return events


def _corrected(tests: Sequence[CalibrationGap], level: float) -> list[CalibrationGap]:
    gaps = [test for test in with_holm(tests) if test.p_value < level]
    return sorted(gaps, key=lambda gap: gap.p_value)


def class_gaps(events: Mapping[int, Events], weight: float, problem: Problem) -> list[CalibrationGap]:
    tests = []
    for index, own in events.items():
        label, observed, expected, dispersion = problem.classes[index], own.observed, own.expected, own.dispersion
        if problem.task == "binary" and weight / 2 < observed < weight and expected < weight:
            # The same excess is a larger share of the rarer class.
            label, observed, expected = problem.classes[0], weight - observed, weight - expected
            dispersion *= own.observed / observed
        p = poisson_p([observed / dispersion], [expected / dispersion])
        tests.append(CalibrationGap(label=label, observed=observed, expected=expected, p_value=p))
    return _corrected(tests, _THREE_STANDARD_ERRORS)


def _group_tests(groups: Mapping[str, Events], label: str, tested: set[str]) -> list[CalibrationGap]:
    sums = np.array([[own.observed, own.expected, own.variance] for own in groups.values()])
    total, tests = sums.sum(axis=0), []
    if not total[0]:
        return []
    for (group, own), (observed, expected, variance) in zip(groups.items(), sums_of_the_rest(sums), strict=True):
        if group not in tested or expected <= 1e-9 * total[1]:
            continue
        # A few events say little of their own dispersion, so it is never taken as less than all the rows'.
        common = total[2] / total[0] or own.typical_weight
        dispersions = np.maximum([own.dispersion, variance / observed if observed else 0], common)
        counts, exposures = np.array([[own.observed, observed], [own.expected, expected]]) / dispersions
        p = poisson_p(counts, exposures * counts.sum() / exposures.sum())
        tests.append(
            CalibrationGap(
                label=label,
                group=group,
                observed=own.observed,
                expected=own.expected,
                others=observed / expected,
                p_value=p,
            )
        )
    return tests


def group_gaps(
    slicings: Sequence[Mapping[str, Mapping[int, Events]]], tested: set[str], problem: Problem, confidence: float
) -> list[CalibrationGap]:
    """Each slicing maps its groups' labels to their events by class. Holm's correction runs over every test."""
    tests = []
    for groups in slicings:
        for index, label in enumerate(problem.classes):
            of_class = {group: events[index] for group, events in groups.items() if index in events}
            if len(of_class) > 1:
                tests += _group_tests(of_class, label, tested)
    return _corrected(tests, 1 - confidence)
