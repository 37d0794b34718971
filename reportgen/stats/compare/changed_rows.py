"""Which rows two models answer differently."""

from collections.abc import Sequence

import numpy as np

from reportgen.predictions import Array
from reportgen.report.records import Changes
from reportgen.stats.runs.row_variance import Run

_EXAMPLES = 5


def _lead(runs: Sequence[Run], cut: slice) -> Array:
    """For each row, the runs that get it right less those that get it wrong."""
    blocks = (run.model.rows.view(cut) for run in runs)
    right = [np.atleast_2d(block.predicted == block.truth).all(axis=0) for block in blocks]
    return 2 * np.sum(right, axis=0) - len(runs)


def changed_rows(own: Sequence[Run], theirs: Sequence[Run]) -> Changes | None:
    model = own[0].model
    if model.rows.predicted is None or theirs[0].model.rows.predicted is None:
        return None
    counts = {"fixed": 0, "broken": 0}
    examples: dict[str, list[str]] = {"fixed": [], "broken": []}
    for cut in model.cuts():
        now, before = _lead(own, cut), _lead(theirs, cut)
        for kind, changed in (("fixed", (now > 0) & (before < 0)), ("broken", (now < 0) & (before > 0))):
            rows = cut.start + np.flatnonzero(changed)
            counts[kind] += len(rows)
            examples[kind] += map(model.names.name, rows[: _EXAMPLES - len(examples[kind])].tolist())
    return Changes(**counts, fixed_examples=examples["fixed"], broken_examples=examples["broken"])


def _are_equal(first: Array | None, second: Array | None) -> bool:
    return first is second if first is None or second is None else np.array_equal(first, second)


def are_identical(own: Sequence[Run], theirs: Sequence[Run], translation: Array) -> bool:
    """Whether every run gives the labels and scores of the baseline's run in its place."""
    if len(own) != len(theirs) or sorted(translation.tolist()) != list(range(len(own[0].model.problem.classes))):
        return False
    problem, order = own[0].model.problem, np.argsort(translation)
    renumbered = np.append(translation, problem.no_answer)
    for run, other in zip(own, theirs, strict=True):
        for cut in run.model.cuts():
            ours, before = run.model.rows.view(cut), other.model.rows.view(cut)
            labels, scores = before.predicted, before.scores
            if labels is not None:
                labels = labels[order] if problem.task == "multilabel" else renumbered[labels]
            if scores is not None and len(scores) == len(order):
                scores = scores[order]
            if not (_are_equal(ours.predicted, labels) and _are_equal(ours.scores, scores)):
                return False
    return True
