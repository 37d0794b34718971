"""Assembling the matrix of models by data sets from the data sets' leaderboards.

A missing result is never filled in or averaged over. A mean rank is over the same data sets for every ranked model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.batch.candidates import INDEX, Candidate, shared_parameters
from reportgen.batch.ranking import Criterion, heading, places
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.matrix import DatasetResult, Matrix, MatrixRow, RankTest
from reportgen.rows import Array
from reportgen.settings import BatchOptions
from reportgen.stats import across_datasets
from reportgen.wording import listing, quote

Figures = Mapping[str, Mapping[str, float]]  # by data set, then by model: those that its leaderboard ranks


@dataclass(frozen=True)
class _Block:
    """Models and data sets between which no result is missing."""

    models: list[str]
    datasets: list[str]


def _complete_block(models: Sequence[str], figures: Figures) -> _Block:
    """Data sets that half of the models have count, so a model gains nothing by failing on a hard one."""
    present = [model for model in models if any(model in found for found in figures.values())]
    fewest = min(2, len(present))
    usual = [name for name, found in figures.items() if found and len(found) >= max(fewest, len(present) / 2)]
    complete = [model for model in present if all(model in figures[name] for name in usual)]
    if usual and len(complete) >= fewest:
        return _Block(complete, [name for name, found in figures.items() if found.keys() >= set(complete)])
    shared = [name for name, found in figures.items() if found and len(found) == len(present)]
    return _Block(present if shared else [], shared)


def _tested(table: Array, ranks: Array, confidence: float) -> tuple[RankTest | None, list[dict[str, Any]]]:
    """The test of all the models, and the standing of each after the first, which leads."""
    models, datasets = table.shape
    if models == 1:
        return None, []
    needed = across_datasets.datasets_needed(models, confidence)
    if datasets < needed:
        return RankTest(datasets_needed=needed), [{"standing": "untested"}] * (models - 1)
    statistic, p_value = across_datasets.friedman(ranks) if models > 2 else (None, None)
    test = RankTest(datasets_needed=needed, statistic=statistic, p_value=p_value)
    if p_value is not None and p_value >= 1 - confidence:
        return test, [{"standing": "indistinguishable"}] * (models - 1)
    standings: list[dict[str, Any]] = []
    for pair in across_datasets.against_first(table):
        side = "behind" if pair.favours_first else "ahead"
        standing = side if pair.p_value < 1 - confidence else "indistinguishable"
        standings.append({"standing": standing, "p_value": pair.p_value})
    return test, standings


def _ranked(
    block: _Block, figures: Figures, sign: int, confidence: float
) -> tuple[RankTest | None, dict[str, dict[str, Any]]]:
    """The test, and the fields of each ranked model, best first."""
    if not block.models:
        return None, {}
    table = sign * np.array([[figures[name][model] for name in block.datasets] for model in block.models])
    ranks = across_datasets.ranks_by_dataset(table)
    means = dict(zip(block.models, ranks.mean(axis=1).tolist(), strict=True))
    overall = places(means)
    order = [block.models.index(model) for model in overall]
    test, standings = _tested(table[order], ranks[order], confidence)
    fields = {}
    for model, own, standing in zip(overall, ranks[order].tolist(), [{"standing": "leader"}, *standings], strict=True):
        by_dataset = dict(zip(block.datasets, own, strict=True))
        fields[model] = {"rank": overall[model], "mean_rank": means[model], "ranks": by_dataset, **standing}
    return test, fields


def _worst(model: str, figures: Figures, comparable: Figures, sign: int) -> dict[str, Any]:
    own = {name: found[model] for name, found in comparable.items() if model in found}
    worst = min(own, key=lambda name: sign * own[name], default=None)
    return {} if worst is None else {"worst_dataset": worst, "worst_value": figures[worst][model]}


def _gates(entries: Mapping[str, Entry], datasets: int) -> dict[str, Any]:
    """`entries` are one model's, by data set. It has not passed until it has on all."""
    if failed_on := [name for name, entry in entries.items() if entry.failed_gates]:
        return {"passed": False, "failed_on": failed_on}
    return {"passed": True} if sum(bool(entry.passed) for entry in entries.values()) == datasets else {}


def _why_unranked(model: str, block: _Block, figures: Figures) -> str:
    if not any(model in found for found in figures.values()):
        return "It has no result on any data set."
    if not block.datasets:
        return "No data set has a result for every model. Each keeps its own leaderboard."
    lacking = listing(quote(name) for name in block.datasets if model not in figures[name])
    return f"It has no result on {lacking}, and a mean rank over fewer data sets would not compare."


def _dataset(label: str, home: str, board: Leaderboard, counted: bool) -> DatasetResult:
    return DatasetResult(
        label=label,
        index=home + INDEX,
        rows=board.ranked[0].rows if board.ranked else None,
        positive=board.positive,
        trivial=board.trivial.get(board.rank_by or ""),
        counted=counted,
        models=[
            entry.having(report=entry.report and home + entry.report, roc=None, precision_recall=None)
            for entry in board.models
        ],
    )


def _figures(board: Leaderboard) -> dict[str, float]:
    return {entry.label: entry.metrics[board.rank_by or ""].value or 0.0 for entry in board.ranked}


def _comparable(board: Leaderboard) -> dict[str, float]:
    """An error in the target's units counts as a share of a constant's, since each data set has units of its own."""
    metric = board.rank_by or ""
    in_units = metric in board.glossary and board.glossary[metric].in_units
    scale = (board.trivial.get(metric) if in_units else None) or 1
    return {model: value / scale for model, value in _figures(board).items()}


def matrix_of(
    candidates: Sequence[Candidate],
    boards: Mapping[str, Leaderboard],
    criterion: Criterion,
    options: BatchOptions,
    notes: Sequence[str],
) -> Matrix:
    """`boards` go by their data sets."""
    by_model: dict[str, list[Candidate]] = {}
    for each in candidates:
        by_model.setdefault(each.label, []).append(each)
    homes = {each.dataset: each.home for each in candidates}
    entries = {name: {entry.label: entry for entry in board.models} for name, board in boards.items()}
    figures = {name: _figures(board) for name, board in boards.items()}
    comparable = {name: _comparable(board) for name, board in boards.items()}
    block = _complete_block(list(by_model), figures)
    test, ranked = _ranked(block, comparable, criterion.sign, options.confidence)

    def row(model: str) -> MatrixRow:
        return MatrixRow(
            label=model,
            parameters=shared_parameters(by_model[model]),
            **(ranked.get(model) or {"unranked": _why_unranked(model, block, figures)}),
            **_worst(model, figures, comparable, criterion.sign),
            **_gates({name: found[model] for name, found in entries.items() if model in found}, len(boards)),
        )

    if ranked and (left_out := [quote(name) for name in boards if name not in block.datasets]):
        notes = [*notes, f"The mean ranks leave out {listing(left_out)}, where too few models have a result."]
    return Matrix(
        **heading(options, options.title or "Models by data sets"),
        rank_by=criterion.metric if any(figures.values()) else None,
        rank_reason=criterion.reason,
        notes=list(notes),
        test=test,
        models=[row(model) for model in dict.fromkeys([*ranked, *by_model])],
        datasets=[_dataset(name, homes[name], board, name in block.datasets) for name, board in boards.items()],
        glossary={name: info for board in boards.values() for name, info in board.glossary.items()},
    )
