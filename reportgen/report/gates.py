"""Gates: checks such as `recall[fraud].low >= 0.7`. They are parsed, never evaluated as code."""

import math
import operator
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from reportgen.errors import ReportError, suggestion
from reportgen.options import Options, Severity, split_class_name
from reportgen.report.findings import SEVERITIES
from reportgen.report.records import AVERAGES, Estimate, Gate, ReportData, split_average
from reportgen.report.risk_figures import GATED_FIGURES, gated_parts
from reportgen.wording import counted, listing, quote, share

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
    check_metric(metric, [*metrics, *GATED_FIGURES], f"in the gate {quote(text)}")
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
    checks = [_parse(text, metrics, every_group, has_baseline) for texts, every_group in kinds for text in texts]
    for check in checks:
        if check.metric == "impact_ratio" and not options.protected:
            raise check.error("is on each protected group's ratio. Add --protected COL.")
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


def _estimates(check: Check, report: ReportData) -> Mapping[str, Estimate]:
    comparison = report.comparison if check.delta else None
    own = report.metrics
    if check.label is None:
        if check.metric not in own and f"{check.metric}_macro" in own:
            raise check.error(
                f"must say which: {check.metric}_macro, {check.metric}_weighted or {check.metric}[CLASS]."
            )
        return comparison.differences if comparison else own
    label = _class_label(check, report)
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


def _figure(check: Check, report: ReportData, whose: str = "") -> str:
    """Such as "the lower 95% limit of the recall of 'fraud'"."""
    is_known = split_average(check.metric)[0] in report.glossary
    name = report.info(check.metric).spoken() if is_known else check.metric.replace("p_", "p-").replace("_", " ")
    if check.metric == "oe_ratio":
        name = "ratio of observed to expected"
    if report.repeats:
        name = f"mean {name}"
    figure = f"the change in {name}{whose}" if check.delta else f"the {name}{whose}"
    if check.delta and report.comparison and report.comparison.common_rows:
        figure += " on the common rows"
    level = share(report.confidence)
    parts = {"low": f"the lower {level} limit", "high": f"the upper {level} limit", "p_value": "the p-value"}
    return f"{parts[check.part]} of {figure}" if check.part in parts else figure


def _gate_on_one(check: Check, estimates: Mapping[str, Estimate], figure: str) -> Gate:
    passed, value, shown = _judge(check, estimates)
    detail = shown if value is None else f"The {figure.removeprefix('the ')} is {shown}."
    return Gate(label=check.text, passed=passed, value=value, detail=detail)


def _gate_on_each(check: Check, label: str, parts: Mapping[str, Mapping[str, Estimate]], figure: str) -> Gate:
    judged = {name: _judge(check, estimates) for name, estimates in parts.items()}
    failing = [
        f"{quote(name)} ({'undefined' if value is None else shown})"
        for name, (passed, value, shown) in judged.items()
        if not passed
    ]
    outcome = (
        f"Fails in {len(failing)} of {len(judged)}: {listing(failing)}" if failing else f"Holds in all {len(judged)}"
    )
    return Gate(label=label, passed=not failing, detail=f"{outcome}. Measured {figure}.")


def _gate_on_impact(check: Check, report: ReportData) -> Gate:
    # Where no group is large enough, every ratio is undefined, and that must not pass.
    gated = {group.label: group.metrics for table in report.adverse_impact for group in table.judged or table.groups}
    labels = (group.label for table in report.adverse_impact for group in table.groups)
    figure = f"{_figure(check, report)} in each protected group"
    if exempt := [quote(label) for label in labels if label not in gated]:
        figure += f" but the small or unknown ones: {listing(exempt, 3)}"
    return _gate_on_each(check, f"every group: {check.text}", gated, figure)


def _gate(check: Check, report: ReportData) -> Gate:
    if check.metric == "impact_ratio":
        return _gate_on_impact(check, report)
    if parts := gated_parts(report, check.text, check.metric, check.label, check.delta):
        where = "in band" if "=" in (check.label or "") else "at risk"
        if len(parts) > 1:
            return _gate_on_each(check, check.text, parts, f"{_figure(check, report)} {where.replace(' ', ' each ')}")
        ((name, estimates),) = parts.items()
        return _gate_on_one(check, estimates, _figure(check, report, f" {where} {quote(name)}"))
    estimates = _estimates(check, report)
    if check.every_group:
        groups = {group.label: group.metrics for group in report.slices}
        return _gate_on_each(check, f"every group: {check.text}", groups, f"{_figure(check, report)} in each group")
    whose = "" if check.label is None else f" of {quote(_class_label(check, report))}"
    return _gate_on_one(check, estimates, _figure(check, report, whose))


def gates_of(report: ReportData, checks: Sequence[Check], fail_on: Severity | None) -> list[Gate]:
    gates = [_gate(check, report) for check in checks]
    if fail_on is not None:
        serious = SEVERITIES[: SEVERITIES.index(fail_on) + 1]
        codes = [f.code for f in report.findings if f.severity in serious and not f.acknowledged]
        detail = f"{counted(len(codes), 'finding')}: {listing(codes, 20)}." if codes else "No such finding is open."
        gates.append(Gate(label=f"fail-on {fail_on}", passed=not codes, detail=detail))
    return gates
