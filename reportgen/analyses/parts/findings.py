"""Is there a part of the rows in which the model does not work, or works far worse?"""

from collections.abc import Callable, Sequence

from reportgen.records import PartGap, PartKind
from reportgen.report.findings.facts import NAMED_PARTS, beyond_the_named, where_all
from reportgen.report.findings.imbalance import accuracy_misleading
from reportgen.report.findings.labels import class_mostly_missed, class_never_predicted
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.tasks import EVERY_TASK
from reportgen.wording import capitalised

_ADVICE: dict[PartKind, str] = {
    "latest periods": "The pooled figures are of the model as it was. Check those periods' inputs and labels.",
    "each group": "The overall figures come from telling the groups apart. Do not use it to choose within one.",
    "run": "Training is unstable, so the mean describes no model that you could ship. Look at that run's log first.",
    "class": "Look at what it answers for those rows instead, and check their labels.",
}


def _advice(gap: PartGap) -> str:
    return _ADVICE.get(gap.kind, "Do not rely on the model there. Check the inputs and the labels of those rows first.")


def _cases(gaps: Sequence[PartGap], words: Callable[[PartGap], str]) -> str:
    return f"{capitalised('; '.join(map(words, gaps[:NAMED_PARTS])))}.{beyond_the_named(gaps, 'So it is')}"


@rule("warning", tasks=EVERY_TASK)
def part_at_chance(report: ReportData) -> Observation | None:
    gaps = report.parts_at_chance
    if not gaps:
        return None
    where, guessing = where_all(gaps), report.traits.guessing

    def beside_guessing(gap: PartGap) -> str:
        info = report.info(gap.metric)
        return f"{info.spoken()} is {info.say(gap.value)} {gap.where}, where {guessing} gets {info.say(gap.against)}"

    return Observation(
        f"The model is little or no better than {guessing} {where}",
        f"{_cases(gaps, beside_guessing)} There are enough rows to rule out useful skill.",
        _advice(gaps[0]),
        severity="critical" if gaps[0].kind == "latest periods" else None,
        gist=f"it is little or no better than {'chance' if report.classes else guessing} {where}",
        parts=[gap.label for gap in gaps],
    )


@rule("warning", tasks=EVERY_TASK)
def part_behind(report: ReportData) -> Observation | None:
    of_classes = (class_never_predicted, class_mostly_missed, accuracy_misleading) if report.classes else ()
    others = (observe(report) for observe in of_classes)
    named = {label for seen in others if seen for label in seen.parts}
    gaps = [gap for gap in report.parts_behind if gap.kind != "class" or gap.label not in named]
    if not gaps:
        return None

    def beside_others(gap: PartGap) -> str:
        return report.info(gap.metric).beside(gap.value, gap.against, gap.where)

    return Observation(
        f"The model does far worse {where_all(gaps)}",
        _cases(gaps, lambda gap: f"{beside_others(gap)} for the others"),
        _advice(gaps[0]),
        gist=f"{beside_others(gaps[0])} elsewhere",
        parts=[gap.label for gap in gaps],
    )
