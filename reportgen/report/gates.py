"""Gates: checks such as `recall[fraud].low >= 0.7`. They are parsed, never evaluated as code."""

import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from reportgen.analyses import ANALYSES
from reportgen.analyses.analysis import Figures, GatedParts
from reportgen.errors import ReportError, suggestion
from reportgen.options import Severity, split_class_name
from reportgen.records import AVERAGES, Difference, Estimate, Gate, MetricInfo, split_average
from reportgen.report.findings.facts import events_against_risks, present
from reportgen.report.findings.rules import SEVERITIES
from reportgen.report.report import ReportData
from reportgen.report.simultaneous import simultaneous
from reportgen.settings import Options
from reportgen.wording import counted, listing, plain, quote, share, significant

_OPERATORS: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge, "≥": operator.ge, "<=": operator.le, "≤": operator.le,
    "==": operator.eq, "!=": operator.ne, ">": operator.gt, "<": operator.lt,
}  # fmt: skip
_NUMBER = r"[-+]?(?:\d{1,100}(?:\.\d{0,100})?|\.\d{1,100})(?:[eE][-+]?\d\d?)?"  # always a finite float
_GATE = re.compile(
    r"\s*+(?P<metric>\w++)\s*+(?:\[(?P<label>.+)\])?(?P<part>(?:\.\w++)*+)\s*+"
    rf"(?P<operator>{'|'.join(_OPERATORS)})\s*+(?P<limit>{_NUMBER})\s*+(?P<percent>%?)\s*",
    re.DOTALL,
)
_PARTS = ("value", "low", "high", "delta", "delta.value", "delta.low", "delta.high", "delta.p_value")
_TINY_P_VALUE = 0.0001
_EVERY = "*"


@dataclass(frozen=True)
class Check:
    text: str
    metric: str
    label: str | None
    delta: bool
    part: str
    holds: Callable[[float, float], bool]
    limit: float
    every_group: bool

    def passes(self, estimates: Figures) -> bool:
        return _judge(self, estimates)[0]

    def fails_by_its_interval(self, result: Estimate) -> bool:
        """Of a gate that failed: whether the estimate itself would have passed."""
        return self.part != "value" and result.value is not None and self.holds(result.value, self.limit)

    def error(self, why: str) -> ReportError:
        return ReportError(f"The gate {quote(self.text)} {why}")


def check_metric(name: str, known: Collection[str], where: str) -> None:
    if split_average(name)[0] not in known:
        names = [*known, *(f"{each}_{average}" for each in known for average in AVERAGES)]
        raise ReportError(f"There is no metric {quote(name)} ({where}). {suggestion(name, names, 'metrics')}")


def _parse(text: str, metrics: Collection[str], every_group: bool, has_baseline: bool) -> Check:
    found = _GATE.fullmatch(text)
    if found is None:
        raise ReportError(
            f"Cannot read the gate {quote(text)}. Write METRIC[CLASS].PART OP NUMBER in quotes, where the class and "
            "the part are optional: 'recall >= 0.8', or 'recall[fraud].low >= 0.7'."
        )
    metric, part = found["metric"].lower(), found["part"].removeprefix(".").lower() or "value"
    check_metric(metric, metrics, f"in the gate {quote(text)}")
    limit = float(found["limit"]) / (100 if found["percent"] else 1)
    check = Check(
        text=text,
        metric=metric,
        label=found["label"],
        delta=part.startswith("delta"),
        part="value" if part == "delta" else part.removeprefix("delta."),
        holds=_OPERATORS[found["operator"]],
        limit=limit,
        every_group=every_group,
    )
    if part not in _PARTS:
        raise check.error(f"names no part of a metric. {suggestion(part, _PARTS, 'parts')}")
    if every_group and (check.delta or check.label):
        raise check.error("is for every group, so it cannot name a class or a difference.")
    if check.delta and not has_baseline:
        raise check.error("is on a difference, so it needs --baseline.")
    return check


def parse_gates(options: Options, metrics: Collection[str], has_baseline: bool) -> list[Check]:
    kinds = ((options.gate, False), (options.slice_gate, True))
    names = [*metrics, *(name for analysis in ANALYSES for name in analysis.gateable)]
    checks = [_parse(text, names, every_group, has_baseline) for texts, every_group in kinds for text in texts]
    for check, analysis in product(checks, ANALYSES):
        analysis.check_gate(check, options)
    return checks


def _class_label(check: Check, report: ReportData) -> str:
    labels, given = [result.label for result in report.classes], check.label or ""
    for wanted in (given, given.strip().strip("'\"")):
        if wanted in labels:
            return wanted
    alike = [label for label in labels if label.casefold() == wanted.casefold().removesuffix(".0")]
    renamed = dict(map(split_class_name, report.provenance.options.get("class_name", ())))
    alike = alike or [
        name for label, name in renamed.items() if label.casefold() == wanted.casefold() and name in labels
    ]
    if len(alike) != 1:
        raise check.error(f"names no class of this data. {suggestion(wanted, labels, 'classes')}")
    return alike[0]


def _estimates(check: Check, report: ReportData, label: str | None) -> Mapping[str, Estimate]:
    comparison = report.comparison if check.delta else None
    own = report.metrics
    if label is None:
        if check.metric not in own and f"{check.metric}_macro" in own:
            raise check.error(
                f"must say which: {check.metric}_macro, {check.metric}_weighted or {check.metric}[CLASS]."
            )
        return comparison.differences if comparison else own
    result = next(result for result in report.classes if result.label == label)
    if check.metric in own and check.metric not in result.metrics:
        raise check.error(f"names a class, but {check.metric} describes all classes together.")
    if comparison:
        return next((change.differences for change in comparison.classes if change.label == label), {})
    return result.metrics


def _judge(check: Check, estimates: Mapping[str, Estimate]) -> tuple[bool, float | None, str]:
    result = estimates.get(check.metric)
    value = getattr(result, check.part, None)
    if value is None:
        why = "It cannot be computed from this input." if result is None else result.undefined
        return False, None, f"Undefined. {why or 'The metric has no such part on this data.'}"
    # 0.7 − 0.8 is −0.1, whatever binary fractions make of it.
    exact = check.limit if math.isclose(value, check.limit, rel_tol=1e-13, abs_tol=1e-15) else value
    passed = check.holds(exact, check.limit)
    if check.part == "p_value" and exact < _TINY_P_VALUE <= check.limit:
        return passed, value, f"under {_TINY_P_VALUE}"
    # Enough digits that the figure shown agrees with the outcome.
    texts = (f"{each:.{digits}g}" for each in (round(exact, 12) + 0.0, exact) for digits in range(4, 18))
    return passed, value, next(text for text in texts if check.holds(float(text), check.limit) == passed)


def _is_only_the_samples(check: Check, report: ReportData) -> bool:
    """Whether the findings go by another figure of that name, at the stated prevalence. A band has only that one."""
    return check.metric in report.deployed_calibration and "=" not in (check.label or "")


def _name(check: Check, report: ReportData) -> str:
    is_known = split_average(check.metric)[0] in report.glossary
    name = report.info(check.metric).spoken() if is_known else check.metric.replace("p_", "p-").replace("_", " ")
    if check.metric == "oe_ratio":
        name = "ratio of observed to expected"
    if report.repeats and not name.startswith("mean "):
        name = f"mean {name}"
    return f"{name} of the sample" if _is_only_the_samples(check, report) else name


def _figure(check: Check, report: ReportData, whose: str = "") -> str:
    """Such as "the lower 95% limit of the recall of 'fraud'"."""
    name = _name(check, report)
    figure = f"the change in {name}{whose}" if check.delta else f"the {name}{whose}"
    if check.delta and report.comparison and report.comparison.common_rows:
        figure += " on the common rows"
    level = share(report.confidence)
    parts = {"low": f"the lower {level} limit", "high": f"the upper {level} limit", "p_value": "the p-value"}
    return f"{parts[check.part]} of {figure}" if check.part in parts else figure


def _change_in_words(check: Check, change: Estimate, before: float, info: MetricInfo, where: str) -> str:
    def said(amount: float) -> str:
        return f"{significant(100 * amount, 3)} points" if info.percent else significant(amount, 3)

    words = info.moved(before, round(before + (change.value or 0), 14), where)
    if check.fails_by_its_interval(change):
        words += f", but the change could be as {check.part} as {said(getattr(change, check.part))}"
    if check.limit == 0:
        return f"{words}, which the gate does not allow"
    return f"{words}, and the limit is a change of {said(check.limit)}"


def _level_in_words(check: Check, result: Estimate, report: ReportData, where: str) -> str:
    info, value = report.info(check.metric), result.value or 0

    def said(amount: float) -> str:
        return info.say(amount) if info.say(amount) != info.say(check.limit) else significant(amount, 8)

    words = f"{f'{_name(check, report)} {where}'.strip()} is {said(value)}"
    # Both are then a modest excess, or both a shortfall, and whole percentages tell them apart.
    reads_as_events = (check.limit - 1) * (value - 1) > 0 and 0.01 < value < 2 and abs(value - check.limit) >= 0.01
    reads_as_events &= not _is_only_the_samples(check, report)
    if check.fails_by_its_interval(result):
        words += f", but could be as {check.part} as {said(getattr(result, check.part))}"
    elif check.metric == "oe_ratio" and report.positive and reads_as_events and not where.startswith("of "):
        events = f"{events_against_risks(value, report.positive, report)} {where}".strip()
        return f"{events}, and the limit is {share(round(abs(check.limit - 1), 9))}"
    return f"{words}, and the limit is {share(check.limit) if info.percent else plain(check.limit)}"


def _in_words(check: Check, estimates: Figures, before: Figures, report: ReportData, where: str) -> str:
    """Why a gate failed, for a reader who has not seen it: "recall is 48%, and the limit is 70%"."""
    result, (_, gated, shown) = estimates.get(check.metric, Estimate()), _judge(check, estimates)
    if gated is None:
        return f"{f'{_name(check, report)} {where}'.strip()} cannot be measured on this data"
    is_a_metric = split_average(check.metric)[0] in report.glossary
    if check.part == "p_value" or not is_a_metric:
        return f"{_figure(check, report, f' {where}'.rstrip())} is {shown}, and the limit is {plain(check.limit)}"
    if check.delta:
        start = before.get(check.metric, Estimate()).value or 0
        return _change_in_words(check, result, start, report.info(check.metric), where)
    return _level_in_words(check, result, report, where)


def _more_labels(check: Check, failed: Iterable[Figures], report: ReportData) -> str:
    """For a gate that fails on intervals alone, which narrow as the root of the rows."""
    growth = 1.0
    for result in (figures.get(check.metric, Estimate()) for figures in failed):
        end = getattr(result, check.part) if check.part in ("low", "high") else None
        if end is None or result.value is None or not check.fails_by_its_interval(result):
            return ""
        # More rows would not lessen the noise of training, nor that of a stored report.
        if report.repeats or re.match("unpaired|welch", result.method or "") or math.isclose(result.value, check.limit):
            return ""
        growth = max(growth, ((result.value - end) / (result.value - check.limit)) ** 2)
    step = 10 ** max(math.floor(math.log10(growth * report.rows)) - 1, 0)
    rows = math.ceil(growth * report.rows / step) * step
    clusters = "" if report.clusters is None else ", in clusters like these,"
    return f" If the estimate holds, about {rows:,} labelled rows in all{clusters} would settle it."


def _gate_on_one(check: Check, estimates: Figures, before: Figures, report: ReportData, where: str) -> Gate:
    passed, value, shown = _judge(check, estimates)
    figure = _figure(check, report, f" {where}".rstrip())
    detail = shown if value is None else f"The {figure.removeprefix('the ')} is {shown}."
    gist = None if passed else _in_words(check, estimates, before, report, where)
    if not passed:
        detail += _more_labels(check, [estimates], report)
    return Gate(label=check.text, passed=passed, value=value, detail=detail, gist=gist)


def _gate_on_parts(check: Check, gated: GatedParts, report: ReportData) -> Gate:
    def where(label: str) -> str:
        return f"{gated.one or 'in'} {quote(label)}"

    if gated.one and len(gated.parts) == 1:
        ((label, estimates),) = gated.parts.items()
        return _gate_on_one(check, estimates, gated.before.get(label, {}), report, where(label))
    judged = {label: _judge(check, estimates) for label, estimates in gated.parts.items()}
    failing = {label: (value, shown) for label, (passed, value, shown) in judged.items() if not passed}
    outcome, gist, more = f"Holds in all {len(judged)}", None, ""
    if failing:
        cases = (
            f"{quote(label)} ({'undefined' if value is None else shown})" for label, (value, shown) in failing.items()
        )
        outcome = f"Fails in {len(failing)} of {len(judged)}: {listing(cases)}"
        distances = {label: -1 if value is None else abs(value - check.limit) for label, (value, _) in failing.items()}
        worst = max(distances, key=distances.__getitem__)
        gist = _in_words(check, gated.parts[worst], gated.before.get(worst, {}), report, where(worst))
        more = _more_labels(check, (gated.parts[label] for label in failing), report)
    return Gate(
        label=check.text if gated.one else f"every group: {check.text}",
        passed=not failing,
        detail=f"{outcome}. Measured {_figure(check, report)} {gated.each}.{more}",
        gist=gist,
    )


def _baseline_figures(report: ReportData) -> dict[str | None, Figures]:
    """Overall, and by class."""
    if report.comparison is None:
        return {}
    return {None: report.comparison.baseline_metrics} | {
        each.label: each.baseline for each in report.comparison.classes
    }


def _every_class(check: Check, report: ReportData) -> GatedParts:
    """Among many classes some would fall by chance, so the limits are those that hold for all together."""
    labels, parts = [result.label for result in present(report)], {}
    for label in labels:
        estimates = dict(_estimates(check, report, label))
        if found := estimates.get(check.metric):
            found = simultaneous(found, report.info(check.metric), len(labels), report.confidence)
            if isinstance(found, Difference) and found.p_value is not None:
                found = found.having(p_value=min(found.p_value * len(labels), 1))
            estimates[check.metric] = found
        parts[label] = estimates
    together = "" if check.part == "value" else ", allowing for their number"
    before = {label: figures for label, figures in _baseline_figures(report).items() if label is not None}
    return GatedParts(parts, f"of each class{together}", "of", before)


def _gate(check: Check, report: ReportData) -> Gate:
    # The analysis that owns the figure is asked first.
    for analysis in sorted(ANALYSES, key=lambda each: check.metric not in each.gateable):
        if gated := analysis.gated(check, report):
            return _gate_on_parts(check, gated, report)
    is_a_class = any(result.label == _EVERY for result in report.classes)
    if check.label is not None and check.label.strip() == _EVERY and not is_a_class:
        return _gate_on_parts(check, _every_class(check, report), report)
    label = None if check.label is None else _class_label(check, report)
    estimates = _estimates(check, report, label)
    if check.every_group:
        groups = {group.label: group.metrics for group in report.slices if not group.withheld}
        but = "" if len(groups) == len(report.slices) else " but those whose figures are withheld"
        return _gate_on_parts(check, GatedParts(groups or {"all": {}}, f"in each group{but}"), report)
    where = "" if label is None else f"of {quote(label)}"
    return _gate_on_one(check, estimates, _baseline_figures(report).get(label, {}), report, where)


def _gate_on_findings(report: ReportData, fail_on: Severity) -> Gate:
    serious = SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    found = [each for each in report.findings if each.severity in serious and not each.acknowledged]
    if not found:
        return Gate(label=f"fail-on {fail_on}", passed=True, detail="No such finding is open.")
    detail = f"{counted(len(found), 'finding')}: {listing((each.code for each in found), 20)}."
    return Gate(label=f"fail-on {fail_on}", passed=False, detail=detail, gist=found[0].gist)


def gates_of(report: ReportData, checks: Sequence[Check], fail_on: Severity | None) -> list[Gate]:
    gates = [_gate(check, report) for check in checks]
    return gates if fail_on is None else [*gates, _gate_on_findings(report, fail_on)]


def with_current_findings(report: ReportData) -> list[Gate]:
    """Its gates, once its findings have changed and its figures have not."""
    on_findings = {gate.label: gate for gate in (_gate_on_findings(report, each) for each in SEVERITIES)}
    return [on_findings.get(gate.label, gate) for gate in report.gates]
