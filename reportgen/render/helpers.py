"""All that a template may call. Users' templates rely on these names, so none is ever removed or changed."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from reportgen import wording
from reportgen.analyses.analysis import TextTable
from reportgen.analyses.bands import BandAnalysis
from reportgen.analyses.bands import tables as bands
from reportgen.analyses.calibration.findings import miscalibrated_groups
from reportgen.analyses.comparison import tables as comparison
from reportgen.analyses.drift import tables as drift
from reportgen.analyses.groups import tables as groups
from reportgen.analyses.net_benefit import NetBenefitAnalysis
from reportgen.analyses.net_benefit import tables as net_benefit
from reportgen.render import columns, figures, history, leaderboard, markdown, phrases, selection
from reportgen.render.page import finished
from reportgen.render.slider import packed_frontier
from reportgen.report.report import ReportData
from reportgen.report.verdict import against_baseline


def _brief_tables(report: ReportData) -> dict[str, TextTable]:
    titled = {"Risk bands": BandAnalysis(), "Net benefit": NetBenefitAnalysis()}
    return {title: table for title, analysis in titled.items() for table in analysis.tables(report)}


FILTERS: dict[str, Callable[..., Any]] = {
    "count": figures.count,
    "counted": wording.counted,
    "listing": wording.listing,
    "number": figures.number,
    "p_value": wording.p_value,
    "percent": figures.percent,
    "plain": wording.plain,
    "quote": wording.quote,
    "share": figures.share,
    "shorten": wording.shorten,
    "change": figures.change,
    "change_interval": figures.change_interval,
    "figure": figures.figure,
    "file_size": figures.file_size,
    "gauge": figures.gauge,
    "interval": figures.interval,
    "value_of": figures.value_of,
    "band_range": bands.band_range,
    "mean_score": bands.mean_score,
    "per_thousand": net_benefit.per_thousand,
    "as_column": columns.as_column,
    "as_number": columns.number,
    "group_name": groups.group_name,
    "as_text": columns.text,
    "whole_flags": phrases.whole_flags,
    "finished": finished,
    "packed_frontier": packed_frontier,
    "table_head": markdown.table_head,
    "table_row": markdown.table_row,
    "list_item": markdown.list_item,
}

SELECT: dict[str, Any] = {
    "BALANCE_BARS": selection.BALANCE_BARS,
    "CURVE_CLASSES": selection.CURVE_CLASSES,
    "MATRIX_CLASSES": selection.MATRIX_CLASSES,
    "available": selection.available,
    "board_columns": leaderboard.board_columns,
    "brief_tables": _brief_tables,
    "changed_classes": comparison.changed_classes,
    "class_columns": selection.class_columns,
    "compared": comparison.compared,
    "confused_pairs": selection.confused_pairs,
    "curve_classes": selection.curve_classes,
    "curves_compared": comparison.curves_compared,
    "direction": comparison.direction,
    "failed_gates": selection.failed_gates,
    "finding_blocks": selection.finding_blocks,
    "findings_across": leaderboard.findings_across,
    "glossary_shown": selection.glossary_shown,
    "group_columns": groups.group_columns,
    "group_name": groups.group_name,
    "headline_direction": comparison.headline_direction,
    "infos": selection.infos,
    "is_timed": leaderboard.is_timed,
    "least_calibrated": selection.least_calibrated,
    "metric_names": selection.metric_names,
    "metrics_by_method": selection.metrics_by_method,
    "miscalibrated_groups": miscalibrated_groups,
    "other_group_metrics": groups.other_group_metrics,
    "slicings": groups.slicings,
    "spoken": selection.spoken,
    "stated_options": selection.stated_options,
    "titles": selection.titles,
    "undefined_reasons": selection.undefined_reasons,
    "worst_classes": selection.worst_classes,
    "error_metrics": drift.error_metrics,
    "period_columns": drift.period_columns,
    "reference_metrics": drift.reference_metrics,
    "reference_sentences": drift.reference_sentences,
    "time_sentences": drift.time_sentences,
    "change_words": history.change_words,
    "finding_changes": history.finding_changes,
    "history_notes": history.history_notes,
    "step_details": history.step_details,
    "steps": history.steps,
}

GLOBALS: dict[str, Any] = {
    "text": columns.text,
    "number": columns.number,
    "estimate": columns.estimate,
    "select": SimpleNamespace(**SELECT),
    "standing_words": phrases.STANDING_WORDS,
    "sample": phrases.sample,
    "against_baseline": against_baseline,
    "point_title": phrases.point_title,
}
