"""Would acting on the model, at a risk that the user named, do worse than needing no model?"""

from reportgen.analyses.net_benefit.tables import per_thousand
from reportgen.records import Difference, Estimate
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.report.simultaneous import simultaneous
from reportgen.wording import capitalised, share


def _is_clear_loss(gain: Estimate, report: ReportData) -> bool:
    as_difference = Difference(**vars(gain))
    high = simultaneous(as_difference, report.info("prevalence"), len(report.net_benefit), report.confidence).high
    return high is not None and high < 0


@rule("warning")
def net_harm(report: ReportData) -> Observation | None:
    if not report.provenance.options.get("net_benefit"):  # a risk model's table also has risks that nobody named
        return None
    losses = [
        (gain.value or 0, f"at a risk of {share(row.risk)}, acting on it does worse than treating {whom}")
        for row in report.net_benefit
        for gain, whom in ((row.model, "nobody"), (row.over_treat_all, "everybody"))
        if _is_clear_loss(gain, report)
    ]
    if not losses:
        return None
    cases = (f"{clause}, by a net benefit of {per_thousand(-loss)} for each 1,000 rows" for loss, clause in losses[:3])
    return Observation(
        "Acting on the model would do harm",
        f"{capitalised('; '.join(cases))}.",
        "Do not decide by these probabilities at that risk. Recalibrating on separate data usually mends this.",
        gist=min(losses)[1],
    )
