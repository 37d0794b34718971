"""What each earlier release wrote, as far as verifying its reports needs to know."""

from dataclasses import dataclass
from typing import Any

from reportgen.inputs.detect.layouts import GENERIC
from reportgen.inputs.table.names import name_key, name_keys
from reportgen.options import NO_COLUMN
from reportgen.report.records import Reading, ReportData


@dataclass(frozen=True)
class Release:
    version: str
    metrics: frozenset[str]
    findings: frozenset[str]
    unchanged_methods: frozenset[str]  # those that still give the same limits and p-values
    unlike_today: frozenset[str]  # metrics whose honest margins could be far narrower than today's
    partly_paired: frozenset[str]  # metrics for which it left out some paired differences
    later_fields: frozenset[str]  # of records and of the options
    settings: dict[str, Any]  # those under which today's defaults read and count as it did
    limits: dict[str, Any]

    def settings_for(self, reading: Reading, recorded: dict[str, Any]) -> dict[str, Any]:
        settings = recorded | self.settings
        if isinstance(recorded.get("limits"), dict):
            settings["limits"] = recorded["limits"] | self.limits
        # A later release may recognise a column that this one passed over.
        roles = reading.columns
        if reading.score_range is None and not recorded.get("top_score"):
            settings["score"] = recorded.get("score") or NO_COLUMN
        confidence = roles.get("predicted class's probability", "").strip("'")
        if name_key(confidence) in name_keys(GENERIC.top_score) and not recorded.get("score"):
            settings["top_score"] = confidence
        for role in ("predicted", "fold"):
            if role not in roles:
                settings[role] = recorded.get(role) or NO_COLUMN
        return settings


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


RELEASES = (
    Release(
        version="0.1.0",
        metrics=_words(
            "recall precision f1 fbeta specificity npv fpr fnr jaccard lr_positive lr_negative selection_rate "
            "prevalence balanced_accuracy mcc kappa accuracy error_rate hamming_loss roc_auc average_precision "
            "partial_auc ks roc_auc_ovo top_k_accuracy log_loss brier brier_skill ece calibration_slope "
            "calibration_intercept deployed_precision"
        ),
        findings=_words(
            "class-never-predicted worse-than-random no-better-than-chance labels-near-chance class-mostly-missed "
            "regression accuracy-misleading class-imbalance slice-gap few-examples roc-flatters miscalibrated "
            "rows-dropped lookalike-labels repeated-ids poor-threshold suspiciously-perfect scores-not-probabilities "
            "unseen-class"
        ),
        unchanged_methods=_words(
            "wilson wilson-jaccard delong-newcombe binwise-normal simultaneous-wilson "
            "tango-mcnemar paired-delong paired-t"
        ),
        unlike_today=_words(
            "log_loss brier brier_skill calibration_slope calibration_intercept ks partial_auc "
            "prevalence selection_rate"
        ),
        partly_paired=_words("average_precision partial_auc"),
        later_fields=_words(
            "cluster clusters independent_rows lower_is_positive calibration_gaps trade_off others_at_same_mix "
            "left_out unused "
            "truth_may_be_prediction threshold_assumed stray_answers repeated_subjects gap_group barely_better "
            "regression_size gap_size oe_error group_oe_ratio"
        ),
        settings={"logits": False, "pool": True},
        limits={"gap_group": 0},
    ),
)


def release_of(report: ReportData) -> Release | None:
    """The earlier release that wrote it. Naming one is not enough: a later report is held to today's standard."""
    for release in RELEASES:
        is_named = report.provenance.versions.get("reportgen") == release.version
        if is_named and not release.later_fields & report.provenance.options.keys():
            return release
    return None
