"""A whole report."""

from typing import Literal

from pydantic import Field

from reportgen.analyses import Results
from reportgen.analyses.parity import Disparity
from reportgen.options import NO_THRESHOLD, Limits, Paper
from reportgen.records import (
    Finding,
    Gate,
    Metrics,
    ModelCard,
    PartGap,
    PartKind,
    Provenance,
    Reading,
    Verdict,
)

FORMAT = 1


class ReportData(Results):
    """A reportgen report: everything that any format shows."""

    format: Literal[1] = 1
    title: str
    name: str
    audit: bool = False
    paper: Paper = "a4"
    verdict: Verdict | None = None
    headline: list[str] = Field(default=[], description="The metrics to read first, in order.")
    findings: list[Finding] = []
    gates: list[Gate] = []
    reading: Reading
    limits: Limits
    card: ModelCard
    provenance: Provenance

    @property
    def is_risk_model(self) -> bool:
        """Whether it was asked to judge the scores alone, and never to cut them."""
        return self.provenance.options.get("threshold") == NO_THRESHOLD

    @property
    def judged_calibration(self) -> Metrics:
        """Probabilities are held to the population in which they will be used."""
        return self.deployed_calibration if self.deployment else self.metrics

    @property
    def in_deployment(self) -> str:
        """It ends a clause whose figures are at a stated prevalence."""
        return " in deployment" if self.deployment else ""

    @property
    def threshold_flags(self) -> str:
        """Those that take a threshold on this report's scale. Alone, --threshold cuts logits as they stand."""
        return "--logits --threshold" if self.reading.logits else "--threshold"

    @property
    def drifting_since(self) -> str | None:
        """The period in which a lasting change that the findings warn of began. New rows are then unlike the pool."""
        found = self.over_time
        is_warned = any(each.code.endswith("-drift") and each.severity != "note" for each in self.findings)
        if found is None or not is_warned:
            return None
        labels, starts = [period.label for period in self.periods], [each.first for each in found.drifts if each.course]
        if found.shifted and found.shifted.lasting:
            starts.append(found.shifted.periods[0])
        if found.surge and found.surge.last == labels[-1]:
            starts.append(found.surge.first)
        return next((label for label in labels[1:] if label in starts), None)

    @property
    def best_of(self) -> int:
        """Of how many models it was picked as the best, on these rows."""
        return self.provenance.options.get("best_of") or 1

    @property
    def passed(self) -> bool:
        """Whether every gate holds."""
        return all(gate.passed for gate in self.gates)

    def is_gated(self, metric: str) -> bool:
        return any(metric in gate.label for gate in self.gates)

    @property
    def speaks_of_gini(self) -> bool:
        """It is ROC AUC on another scale, which only those who grade risks look for."""
        return bool(self.bands) or self.is_gated("gini")

    @property
    def shown_disparities(self) -> list[Disparity]:
        """Parity is asked of protected groups, and not of a plain slice, unless a gate asks."""
        protected = {table.by for table in self.adverse_impact}
        return [gap for gap in self.disparities if gap.by in protected or self.is_gated(gap.label)]

    @property
    def named_parts(self) -> set[str]:
        """The labels of the classes, groups and periods that findings are about. The comparison marks its own."""
        return {label for finding in self.findings if finding.code != "regression" for label in finding.parts}

    @property
    def part_gaps(self) -> list[PartGap]:
        """Each figure of a part that stands out from the other parts, for the worse."""
        of_slices = [
            PartGap(kind="group", label=gap.group, metric=gap.metric, value=gap.value, against=gap.others)
            for gap in self.slice_gaps
        ]
        of_risks = [
            PartGap(kind="group", label=gap.group, metric="oe_ratio", value=gap.ratio, against=gap.others)
            for gap in self.calibration_gaps
            if gap.group and gap.others is not None and self.task == "binary"
        ]
        return [*self.parts_at_chance, *self.parts_behind, *self.parts_off_risk, *of_slices, *of_risks]

    def faults(self, kind: PartKind) -> dict[str, list[str]]:
        """The parts of this kind that findings name, each with the metrics that are at fault, if those are known."""
        named, gaps = self.named_parts, self.part_gaps
        classes = {result.label for result in self.classes}
        # A finding keeps only labels, and a fold, a grade and a class may all be called '1'.
        fallen = self.reference.parts_worse if self.reference else []  # the reference's section marks these
        unexplained = named - {gap.label for gap in (*gaps, *fallen)}
        if kind in ("fold", "run"):
            unexplained = set()
        found: dict[str, list[str]] = {
            label: [] for label in sorted(unexplained) if (label in classes) == (kind == "class")
        }
        for gap in gaps:
            is_of_kind = gap.kind == kind or (gap.kind, kind) == ("latest periods", "period")
            if is_of_kind and gap.label in named:
                found.setdefault(gap.label, []).append(gap.metric)
        return found

    def with_faulted(self, kind: PartKind, metrics: list[str]) -> list[str]:
        """These metrics, and any other that a finding quotes of such a part."""
        faulted = (name for names in self.faults(kind).values() for name in names)
        return list(dict.fromkeys([*metrics, *faulted]))
