"""What each earlier release wrote, and what has been done differently since."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from typing import Any

from pydantic import BaseModel

from reportgen.analyses.calibration.findings import unsettled_calibration
from reportgen.analyses.impact.findings import small_and_far_under
from reportgen.options import YEAR_LAST
from reportgen.records import Estimate, Group
from reportgen.report.findings.skill import may_be_luck
from reportgen.report.report import ReportData
from reportgen.stats.pairing import FEW_TO_RANK
from reportgen.verify.differences import UNCERTAINTY
from reportgen.wording import may_be_personal


@dataclass(frozen=True)
class Change:
    """Something that release `after`, and those before it, did otherwise than later ones.

    Best is `settings`, since the old figures are then still rechecked. A place is a path in the JSON as `verify`
    prints it, in which * stands for anything. It covers all that lies under it.
    """

    after: str
    then: str  # it completes "release 0.2.0 ..."
    when: Callable[[ReportData], object] = lambda report: True  # the stored reports that it concerns
    settings: Callable[[ReportData], dict[str, Any]] = lambda report: {}  # under which today's code does as it did
    places: tuple[str, ...] = ()  # a difference there is listed as not rechecked
    added: tuple[str, ...] = ()  # today's report may hold something there, and the stored one nothing
    methods: str | None = None  # a pattern of today's names; limits and p-values that differ are listed
    least_margin: float = 0  # on ample data, the share of today's margin that such limits must still reach


def _is_any_gate_failed_or_untested(report: ReportData) -> bool:
    return not report.passed or (report.comparison is not None and not report.comparison.tested)


def _exempts_a_clear_gap(report: ReportData) -> bool:
    rare = (group for table in report.adverse_impact for group in table.groups if group.exempt == "rare")
    return any((group.metrics["impact_ratio"].high or 1) < report.limits.impact_ratio for group in rare)


def _names_a_person(report: ReportData) -> bool:
    changes = report.comparison and report.comparison.changes
    changed = (*changes.fixed_examples, *changes.broken_examples) if changes else ()
    names = (*changed, *(mistake.row for mistake in report.mistakes))
    return "id" in report.reading.columns and any(map(may_be_personal, names))


def _detected_a_date_format(report: ReportData) -> bool:
    given = report.provenance.options
    return not given.get("date_format") and any(map(given.get, ("time", "slice", "protected", "scan")))


def _numbers_its_periods(report: ReportData) -> bool:
    """With numbers that are neither years nor weeks."""
    first = report.periods[0].label if report.periods else ""
    return first.isdigit() and int(first) > 53 and not 1900 <= int(first) < 2200


def _may_have_stray_dates(report: ReportData) -> bool:
    """They leave the first or the last period with few rows."""
    rows = [period.rows for period in report.periods]
    return bool(rows) and min(rows[0], rows[-1]) <= max(1, sum(rows) / 100)


def _long_periods(report: ReportData) -> str | None:
    """Its periods' unit, if they are quarters or years that dates far from the others may have chosen."""
    found = report.periods and re.fullmatch(r"(?:19|20|21)\d\d(-Q\d)?", report.periods[0].label)
    if not found or _may_have_stray_dates(report):
        return None
    return "quarter" if found[1] else "year"


def _took_hours_for_unix_time(report: ReportData) -> bool:
    says_so = any("read as Unix time" in note for note in report.reading.notes)
    return says_so and bool(report.periods) and report.periods[0].label.startswith("203")


def _in_every_part(report: ReportData, metric: str) -> list[Estimate]:
    parts: list[Any] = [report, *report.classes, *report.slices, *report.periods, *report.folds]
    return [part.metrics[metric] for part in parts if metric in part.metrics]


def _has_a_certain_ratio(report: ReportData) -> bool:
    ratios = _in_every_part(report, "oe_ratio")
    return any(ratio.low and ratio.high and ratio.high - ratio.low < 1e-12 for ratio in ratios)


def _is_perfect(report: ReportData) -> bool:
    return any((report.value(name) or 0) > 0.99999 for name in ("roc_auc", "roc_auc_macro", "accuracy"))


def _is_perfect_in_every_period(report: ReportData) -> bool:
    names = ("roc_auc", "roc_auc_macro", "accuracy")
    figures = ([period.metrics[name].value for period in report.periods if name in period.metrics] for name in names)
    return any(values and all(value is None or value > 0.99999 for value in values) for values in figures)


def _pools_perfect_ranks(report: ReportData) -> bool:
    return any((auc.value or 0) > 0.99999 for auc in _in_every_part(report, "roc_auc_micro"))


def _has_few_rows(group: Group) -> bool:
    """In all, or of one of two classes."""
    share = group.metrics["prevalence"].value if "prevalence" in group.metrics else None
    return group.small or (share is not None and group.rows * min(share, 1 - share) < FEW_TO_RANK)


def _has_a_shift_that_may_be_none(report: ReportData) -> bool:
    figures = [report.metrics.get("psi"), *(period.metrics.get("psi") for period in report.periods)]
    return any(psi and psi.low == 0 and (psi.value or 0) > report.limits.psi for psi in figures)


def _uncertainty_of(*metrics: str) -> tuple[str, ...]:
    return tuple(f"*/{name}/{part}" for name in metrics for part in UNCERTAINTY)


_KEPT_SINCE_THE_FIRST = (
    "wilson|wilson-jaccard|delong-newcombe|binwise-normal|simultaneous-wilson|tango-mcnemar|paired-delong|paired-t"
)

_OF_PERIODS = ("periods", "over_time", "metrics/psi", "findings/*-drift", "gates/psi*", "verdict/level")
CHANGES = (
    Change(
        "0.1.0",
        "pooled stacked models, and knew no logits",
        settings=lambda report: {"logits": False, "pool": True, "limits": {"gap_group": 0}},
    ),
    Change(
        "0.1.0",
        "simulated them, or computed them another way",
        methods=rf"(?!({_KEPT_SINCE_THE_FIRST})$).*",
        least_margin=0.5,
    ),
    Change(
        "0.1.0",
        "allowed for weights in another way",
        when=lambda report: report.effective_rows,
        places=("curves/calibration/*/low", "curves/calibration/*/high"),
    ),
    Change(
        "0.1.0",
        "left these out",
        added=("*/standard_error", "*/differences/average_precision*", "*/differences/partial_auc*"),
    ),
    Change("0.1.0", "took a subject's column for the id", places=("*reading/repeated_ids",)),
    Change(
        "0.1.0",
        "warned of what is too small to matter",
        places=("findings/regression/severity", "findings/slice-gap/severity"),
    ),
    Change("0.1.0", "judged the findings alone", when=_is_any_gate_failed_or_untested, places=("verdict/level",)),
    Change("0.2.0", "tested ordered groups too", settings=lambda report: {"limits": {"ordered_gaps": True}}),
    Change("0.2.0", "named the columns in another way", places=("*reading/columns",)),
    Change(
        "0.3.0",
        "ranked a code among probabilities",
        when=lambda report: report.reading.score_range and not report.reading.probabilities,
        settings=lambda report: {"logits": False},
    ),
    Change(
        "0.3.0",
        "printed ids that may be personal",
        when=_names_a_person,
        places=("mistakes/*/row", "comparison/changes/*_examples"),
    ),
    Change(
        "0.3.0",
        "knew no year of two digits that comes first",
        when=_detected_a_date_format,
        settings=lambda report: {"date_format": YEAR_LAST},
    ),
    Change(
        "0.3.0",
        "let a stray date stretch the periods",
        when=_may_have_stray_dates,
        places=_OF_PERIODS,
    ),
    Change(
        "0.3.0",
        "let many far dates stretch the periods",
        when=_long_periods,
        settings=lambda report: {"every": _long_periods(report)},
    ),
    Change(
        "0.3.0",
        "took pandas periods, and dates of six or ten digits, for numbers",
        when=lambda report: _numbers_its_periods(report) or _took_hours_for_unix_time(report),
        places=_OF_PERIODS,
    ),
    Change(
        "0.3.0",
        "left flags that go with the truth out of the search",
        when=lambda report: any(
            note.startswith("The search for weak groups left out") for note in report.reading.notes
        ),
        places=("weak_groups", "scan", "findings/weak-group", "verdict/level"),
    ),
    Change(
        "0.3.0",
        "gave a mistake the first run's line and cells",
        when=lambda report: report.repeats,
        places=("mistakes/*/row", "mistakes/*/cells"),
    ),
    Change(
        "0.3.0",
        "took the mean of equal classes' shares to be nearly certain",
        methods="second-order.*",
        places=_uncertainty_of("prevalence_weighted", "selection_rate_weighted"),
    ),
    Change(
        "0.3.0",
        "trusted two runs that agree",
        when=lambda report: len(report.repeats) == 2,
        methods="(mean-of-two-runs|unpaired-runs).*",
    ),
    Change(
        "0.3.0",
        "gave a figure that no row moves an interval of rounding errors",
        when=lambda report: _has_a_certain_ratio(report) or _is_perfect(report),
        places=_uncertainty_of("oe_ratio"),
    ),
    Change(
        "0.3.0",
        "let rounding choose the interval of perfect ranks",
        when=_pools_perfect_ranks,
        places=_uncertainty_of("roc_auc_micro", "gini_micro", "partial_auc_micro", "average_precision_micro"),
    ),
    Change(
        "0.3.0",
        "took a perfect model's rounding errors for noise",
        when=lambda report: _is_perfect(report) or _is_perfect_in_every_period(report),
        places=(
            *("independent_rows", "slice_gaps", "calibration_gaps", "reference/tested", "over_time/tested"),
            *("reference/drifts/*/p_value", "over_time/drifts/*/p_value"),
        ),
    ),
    Change(
        "0.3.0",
        "tested a change in a few rows as if they were many",
        when=lambda report: report.comparison and any(map(_has_few_rows, report.slices)),
        places=tuple(f"comparison/groups/*/{part}" for part in (*UNCERTAINTY, "better", "worse")),
    ),
    Change(
        "0.3.0",
        "tested no group's cost",
        when=lambda report: report.comparison and report.provenance.options.get("cost_fp") is not None,
        places=("comparison/groups/*/better", "comparison/groups/*/worse"),
    ),
    Change(
        "0.3.0",
        "paired the ranks of a rare class",
        when=lambda report: report.comparison and any(each.examples < FEW_TO_RANK for each in report.classes),
        places=(*(f"comparison/classes/*/differences/*/{part}" for part in UNCERTAINTY), "gates/*].delta*"),
    ),
    Change(
        "0.3.0",
        "warned of a shift whose interval reaches 0",
        when=_has_a_shift_that_may_be_none,
        places=("over_time/shifted", "findings/score-drift", "gates/fail-on*", "verdict/level"),
    ),
    Change(
        "0.3.0",
        "warned of a change in the scores' last digits",
        when=lambda report: report.comparison and _is_perfect(report),
        places=("findings/regression", "gates/fail-on*", "verdict/level"),
    ),
    Change("0.3.0", "used an approximate t quantile", methods=r"(?!paired-t$).*-t(-.*)?", least_margin=0.8),
    Change(
        "0.3.0",
        "gave no recall or precision beside net benefit",
        when=lambda report: report.net_benefit,
        added=("glossary/recall", "glossary/precision"),
    ),
    Change("0.3.0", "had no assured points", added=("operating_points/assured-*",)),
    Change(
        "0.3.0",
        "left --prevalence out of thresholds, costs and net benefit",
        when=lambda report: report.provenance.options.get("prevalence"),
        settings=lambda report: {"prevalence": None},
        places=("*/deployed_precision",),
    ),
    Change(
        "0.3.0",
        "left --prevalence out of a risk model's thresholds",
        when=lambda report: report.provenance.options.get("prevalence") and report.is_risk_model,
        places=("operating_points", "curves/sweep", "curves/frontier", "glossary"),
    ),
    Change(
        "0.3.0",
        "took counts for weights",
        when=lambda report: report.provenance.options.get("weight"),
        settings=lambda report: {"count": "none"},
    ),
    Change(
        "0.3.0",
        "used an approximate t quantile for clusters",
        when=lambda report: report.clusters,
        places=(
            "*curves/*/low",
            "*curves/*/high",
            "*calibration_gaps/*/p_value",
            "*bands/*/p_value",
            "band_inversions/*/p_value",
            "adverse_impact/*/p_value",
        ),
    ),
    Change(
        "0.3.0",
        "counted acknowledged warnings",
        when=lambda report: any(found.acknowledged for found in report.findings),
        places=("verdict/level",),
    ),
    Change(
        "0.3.0",
        "passed over risks that may be off by chance",
        when=unsettled_calibration,
        places=("findings/miscalibrated", "gates/fail-on*"),
    ),
    Change(
        "0.3.0",
        "took the positive class as favourable, and gave every group's figures",
        when=lambda report: report.adverse_impact,
        settings=lambda report: {"favourable": report.positive, "limits": {"private_group": 0}},
    ),
    Change(
        "0.3.0",
        "judged no group with under 2% of the rows",
        when=_exempts_a_clear_gap,
        places=("adverse_impact/*/exempt", "adverse_impact/*/p_value"),
    ),
    Change(
        "0.3.0",
        "passed over a small group's low impact ratio",
        when=small_and_far_under,
        places=("findings/adverse-impact", "gates/fail-on*", "verdict/level"),
    ),
    Change(
        "0.3.0",
        "took folds to be independent",
        when=lambda report: report.folds and may_be_luck(report),
        places=("findings/no-better-than-chance", "findings/barely-better-than-chance"),
    ),
    Change(
        "0.3.0",
        "called a low accuracy flattering",
        when=lambda report: (report.value("accuracy") or 0) < 0.5,
        places=("findings/accuracy-misleading", "gates/fail-on*"),
    ),
    Change(
        "0.3.0",
        "told new findings from shared ones in another way",
        when=lambda report: report.comparison,
        places=("comparison/finding_changes",),
    ),
    Change(
        "0.3.0",
        "pooled immature periods, and warned of no unlabelled rows that it kept",
        when=lambda report: report.reading.rows_unlabelled,
        settings=lambda report: {"limits": {"mature_share": 0}},
        places=("findings/rows-dropped", "gates/fail-on*", "verdict/level"),
    ),
    Change(
        "0.3.0",
        "gated the pooled PSI alone",
        when=lambda report: report.reference and report.over_time and any("psi" in gate.label for gate in report.gates),
        places=("gates/psi*", "verdict/level"),
    ),
)


@dataclass(frozen=True)
class Release:
    version: str

    @cached_property
    def inventory(self) -> dict[str, frozenset[str]]:
        """Its "options", "metrics" and "findings", and each record's fields by the record's name."""
        listed = resources.files("reportgen.verify").joinpath("inventories", f"{self.version}.json")
        return {name: frozenset(words.split()) for name, words in json.loads(listed.read_bytes()).items()}

    def changes_to(self, report: ReportData) -> list[Change]:
        since = [release.version for release in RELEASES[RELEASES.index(self) :]]
        return [change for change in CHANGES if change.after in since and change.when(report)]

    def _fields(self, record: BaseModel) -> frozenset[str]:
        """A record may since have been given a subclass. One that is wholly new keeps its fields."""
        names = (kind.__name__ for kind in type(record).__mro__ if kind.__name__ in self.inventory)
        return self.inventory.get(next(names, ""), frozenset(type(record).model_fields))

    def as_written(self, value: Any) -> Any:
        """A record as plain data, with only the fields that this release had."""
        if isinstance(value, BaseModel):
            fields = self._fields(value)
            return {name: self.as_written(item) for name, item in value if name in fields}
        if isinstance(value, dict):
            return {key: self.as_written(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.as_written(item) for item in value]
        return value

    def later_content(self, value: Any, place: str = "") -> Iterator[str]:
        """Where a field that this release lacked holds something. Such a field would bear on the findings."""
        if isinstance(value, BaseModel):
            fields = self._fields(value)
            for name, declared in type(value).model_fields.items():
                item = getattr(value, name)
                if name in fields:
                    yield from self.later_content(item, f"{place}{name}/")
                elif item != declared.get_default(call_default_factory=True):
                    yield f"{place}{name}"
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from self.later_content(item, place)


RELEASES = (Release("0.1.0"), Release("0.2.0"), Release("0.3.0"))


def release_of(report: ReportData) -> Release | None:
    """The earlier release that wrote it. Naming one is not enough: a later report is held to today's standard."""
    for release in RELEASES:
        is_named = report.provenance.versions.get("reportgen") == release.version
        if is_named and report.provenance.options.keys() <= release.inventory["options"]:
            return release
    return None
