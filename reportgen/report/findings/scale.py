"""Classes that are a scale, or may be one."""

import math
from collections.abc import Sequence

from reportgen.report.findings.facts import against_chance, mean_error, steady_bias_in
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.wording import share

_CLEARLY_RELATED = 0.25  # three classes can reach little more
_STANDARD_ERRORS = 3
_OF_THE_CLASSES = 0.7
_MOST_CLASSES = 100

Pairs = Sequence[tuple[float, float, float]]  # a true value, a predicted one, and their weight


@rule("warning", tasks=("multiclass",))
def no_nearer_than_constant(report: ReportData) -> Observation | None:
    test = against_chance(report)
    if not (report.scale and test and test.clearly_above) or steady_bias_in(report.metrics, 1, report):
        return None
    error = report.metrics["mae"]
    if (error.value or 0) < (error.trivial or 0):
        return None
    return Observation(
        "Its answers are no nearer than a constant's",
        f"They rise and fall with the truth, but {mean_error(report)}.",
        "It may serve to order many rows. Do not take one row's answer for its class.",
        gist=mean_error(report),
    )


def _correlation(pairs: Pairs) -> float:
    total = sum(weight for *_, weight in pairs)
    true, said = (sum(pair[side] * pair[2] for pair in pairs) / total for side in (0, 1))
    centred = [(first - true, second - said, weight) for first, second, weight in pairs]
    products = [sum(pair[a] * pair[b] * pair[2] for pair in centred) for a, b in ((0, 1), (0, 0), (1, 1))]
    return products[0] / math.sqrt(products[1] * products[2]) if products[1] and products[2] else 0


def _unrelated(mistakes: Pairs) -> Pairs:
    """If a wrong answer were any class but the true one, as often as each is given wrongly."""
    trues: dict[float, float] = {}
    saids: dict[float, float] = {}
    for true, said, weight in mistakes:
        trues[true], saids[said] = trues.get(true, 0) + weight, saids.get(said, 0) + weight
    others = {true: sum(weight for said, weight in saids.items() if said != true) for true in trues}
    return [(t, s, trues[t] * saids[s] / others[t]) for t in trues for s in saids if s != t]


@rule("note", "data", tasks=("multiclass",))
def classes_look_ordered(report: ReportData) -> Observation | None:
    labels = [result.label for result in report.classes]
    are_numbered = all(label.removeprefix("-").replace(".", "", 1).isdecimal() for label in labels)
    if report.scale or not are_numbered or len(labels) > _MOST_CLASSES:
        return None
    places = {index: place for place, index in enumerate(sorted(range(len(labels)), key=lambda i: float(labels[i])))}
    mistakes = [(places[c.truth], places[c.predicted], c.count) for c in report.confusion if c.truth != c.predicted]
    # Two pairs of look-alikes, such as 0 with 1 and 8 with 9, make no scale.
    if len({place for pair in mistakes for place in pair[:2]}) < _OF_THE_CLASSES * len(labels):
        return None
    rows = (1 - (report.value("accuracy") or 0)) * (report.independent_rows or report.effective_rows or report.rows)
    excess = _correlation(mistakes) - _correlation(_unrelated(mistakes))
    if excess < _CLEARLY_RELATED or excess * math.sqrt(rows) < _STANDARD_ERRORS:
        return None
    near = sum(weight for true, said, weight in mistakes if abs(true - said) == 1) / sum(pair[2] for pair in mistakes)
    return Observation(
        "The classes seem to be a scale",
        f"The wrong answers rise and fall with the truth, and {share(near)} of them are the next class. These figures "
        "count a near miss as wrong as a far one.",
        "If the classes have an order, as ratings and stages do, give --ordered.",
    )
