"""What an analysis is. Each has a folder, whose `__init__.py` declares its options, its records and one of these.

That file is loaded by every command, so it imports its computation only when called. That starts in the folder's
`results.py`. Its `findings.py`, `tables.py` and `charts.py` read nothing but the report.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from reportgen.columns import ColumnRequest
from reportgen.records import Estimate, PartKind

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.analyses.study import Study
    from reportgen.report.gates import Check
    from reportgen.report.report import ReportData
    from reportgen.rows import Problem, RowNames, Rows
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement

Figures = Mapping[str, Estimate]
Scope = tuple[str, str | None, Figures]  # a kind of part, one part's label, and its figures
TextTable = list[list[str]]  # the headings come first


@dataclass(frozen=True)
class GatedParts:
    """The parts that a gate is on, by label, with the words that say where its figure was measured."""

    parts: Mapping[str, Figures]
    each: str  # such as "in each band"
    one: str | None = None  # such as "in band". Without it, the gate is on every group, however many there are.
    before: Mapping[str, Figures] = field(default_factory=dict)  # the baseline's, for a gate on a difference


@dataclass(frozen=True)
class Part:
    label: str
    weight: float  # its share in a pool of parts, in any unit
    metrics: Figures
    calibration_p: float | None = None  # of its events against their probabilities, if its interval is too rough
    rows: float = math.inf  # given where they may be too few to judge it by


# Is it no better than chance, though the whole is? Is it worse than the other parts? Is it off its stated risk?
Question = Literal["chance", "others", "risk"]


@dataclass(frozen=True)
class Partition:
    """Parts of one kind, and the questions that are still to be asked of each."""

    kind: PartKind
    parts: Sequence[Part]
    questions: tuple[Question, ...]
    column: str = ""


class Analysis:
    """Override what applies. The steps are in the order in which the pipeline takes them."""

    gateable: tuple[str, ...] = ()  # the figures that a gate may name, besides the metrics

    def check(self, options: "Options") -> None:
        """Refuse options that do not go together. Nothing has been read yet."""

    def check_gate(self, check: "Check", options: "Options") -> None:
        """Refuse a gate that these options cannot serve."""

    def columns(self, options: "Options") -> Iterable[ColumnRequest]:
        """The model's columns that it needs, beside the truth and the predictions. One without names is ignored."""
        return ()

    def gather(self, rows: "Rows", names: "RowNames", problem: "Problem", options: "Options") -> Any:
        """What it keeps of one block of rows, beyond the tally. Those of two blocks must add."""
        return None

    def measure(self, run: "Measurement", results: "Results", options: "Options") -> "Results":
        """Add its figures of one training run, from the tally. A baseline gets them too."""
        return results

    def average(
        self, runs: Sequence["Measurement"], each: Sequence["Results"], means: "Results", options: "Options"
    ) -> "Results":
        """Add its means over several runs. What it leaves alone stays the typical run's."""
        return means

    def compute(self, study: "Study", report: "ReportData") -> "ReportData":
        """Add what needs the rows themselves, or another input."""
        return report

    def partitions(self, report: "ReportData") -> Iterable[Partition]:
        """The parts that it measured, to be questioned like all others."""
        return ()

    def gated(self, check: "Check", report: "ReportData") -> GatedParts | None:
        """None unless the gate is on its figures."""
        return None

    def answers(self, report: "ReportData") -> Iterable[str]:
        """A sentence for each question that its options asked. They follow the verdict in every format."""
        return ()

    def scopes(self, report: "ReportData") -> Iterable[Scope]:
        """Its figures, for the CSV file."""
        return ()

    def tables(self, report: "ReportData") -> Iterable[TextTable]:
        """What the terminal shows of it."""
        return ()

    def load(self, part: Literal["findings", "charts"]) -> None:
        """Importing that file registers what it holds."""
        name = f"{type(self).__module__}.{part}"
        if find_spec(name):
            import_module(name)
