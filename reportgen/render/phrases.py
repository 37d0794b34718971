"""Words that several formats share."""

import re
from collections.abc import Sequence

from markupsafe import Markup, escape

from reportgen.analyses.thresholds import OperatingPoint
from reportgen.records import Gate
from reportgen.report.report import ReportData
from reportgen.wording import counted, printable

STANDING_WORDS = {
    "leader": "leader",
    "indistinguishable": "cannot be told apart",
    "behind": "behind",
    "untested": "not tested",
}


def sample(report: ReportData) -> str:
    """'4,000 rows in 200 clusters, worth about 210 independent rows', or just '4,000 rows'."""
    words = counted(report.rows, "row")
    if report.clusters is not None:
        words += f" in {counted(report.clusters, 'cluster')}"
    if report.independent_rows is not None:
        words += f", worth about {counted(round(report.independent_rows), 'independent row')}"
    if report.repeats:
        words += f", as the mean of {len(report.repeats):,} runs"
    return words


def cut_name(report: ReportData) -> str:
    """What to call the threshold that the report's labels come from."""
    return "Assumed cut" if report.reading.threshold_assumed else "In use"


def point_title(report: ReportData, point: OperatingPoint) -> str:
    return cut_name(report) if point.label == "in-use" else point.title


def gate_failure(gates: Sequence[Gate]) -> str:
    """Such as "failed a gate: recall is 61%, and the limit is 80%"."""
    failed = [gate for gate in gates if not gate.passed]
    which = "a gate" if len(failed) == 1 else f"{len(failed)} of {len(gates)} gates"
    return f"failed {which}: {'; '.join(dict.fromkeys(gate.clause for gate in failed[:2]))}"


def whole_flags(text: str) -> Markup:
    """A sentence as HTML, in which no line breaks inside an option's name."""
    escaped = str(escape(printable(text)))
    return Markup(re.sub(r"(?<![\w-])--[a-z][a-z-]{0,30}", r'<code class="flag">\g<0></code>', escaped))
