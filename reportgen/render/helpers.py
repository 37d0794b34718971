"""All that a template may call. Users' templates rely on these names, so none is ever removed or changed."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from reportgen import wording
from reportgen.render import columns, figures, history, markdown, monitoring, phrases, risk_text, selection
from reportgen.render.finishing import finished
from reportgen.render.slider import packed_frontier
from reportgen.report.verdict import against_baseline

FILTERS: dict[str, Callable[..., Any]] = {
    "count": wording.count,
    "counted": wording.counted,
    "listing": wording.listing,
    "number": wording.number,
    "p_value": wording.p_value,
    "percent": wording.percent,
    "plain": wording.plain,
    "quote": wording.quote,
    "share": wording.share,
    "shorten": wording.shorten,
    "change": figures.change,
    "change_interval": figures.change_interval,
    "figure": figures.figure,
    "file_size": figures.file_size,
    "gauge": figures.gauge,
    "interval": figures.interval,
    "value_of": figures.value_of,
    "band_range": risk_text.band_range,
    "mean_score": risk_text.mean_score,
    "per_thousand": risk_text.per_thousand,
    "as_column": columns.as_column,
    "as_number": columns.number,
    "group_name": selection.group_name,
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
    "board_columns": selection.board_columns,
    "brief_tables": risk_text.brief_tables,
    "changed_classes": selection.changed_classes,
    "class_columns": selection.class_columns,
    "compared": selection.compared,
    "confused_pairs": selection.confused_pairs,
    "curve_classes": selection.curve_classes,
    "curves_compared": selection.curves_compared,
    "direction": selection.direction,
    "failed_gates": selection.failed_gates,
    "finding_blocks": selection.finding_blocks,
    "findings_across": selection.findings_across,
    "glossary_shown": selection.glossary_shown,
    "group_columns": selection.group_columns,
    "group_name": selection.group_name,
    "headline_direction": selection.headline_direction,
    "infos": selection.infos,
    "is_timed": selection.is_timed,
    "least_calibrated": selection.least_calibrated,
    "methods_used": selection.methods_used,
    "metric_names": selection.metric_names,
    "metrics_by_method": selection.metrics_by_method,
    "miscalibrated_groups": selection.miscalibrated_groups,
    "other_group_metrics": selection.other_group_metrics,
    "slicings": selection.slicings,
    "spoken": selection.spoken,
    "stated_options": selection.stated_options,
    "titles": selection.titles,
    "undefined_reasons": selection.undefined_reasons,
    "worst_classes": selection.worst_classes,
    "error_metrics": monitoring.error_metrics,
    "period_columns": monitoring.period_columns,
    "reference_metrics": monitoring.reference_metrics,
    "reference_sentences": monitoring.reference_sentences,
    "time_sentences": monitoring.time_sentences,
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
    "comparison_words": phrases.COMPARISON_WORDS,
    "standing_words": phrases.STANDING_WORDS,
    "sample": phrases.sample,
    "against_baseline": against_baseline,
    "point_title": phrases.point_title,
}
