"""A leaderboard as a document: its first lines, its flat table and its summary for the terminal."""

from collections.abc import Sequence
from typing import Any

from reportgen.records import Estimate, Finding
from reportgen.render import figures, phrases, selection
from reportgen.render.lead import Lead, Tone
from reportgen.render.selection import failed_gates
from reportgen.render.terminal import aligned, lead_lines, paragraphs, wrapped
from reportgen.report.findings.rules import SEVERITIES
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.wording import listing, printable, quote, share, shorten


def board_columns(board: Leaderboard) -> list[str]:
    """The ranking metric first. Coverage comes next, since abstentions sway every other column."""
    some_abstain = "coverage" in board.glossary and any("coverage" in entry.metrics for entry in board.models)
    if not some_abstain:
        return board.columns
    return list(dict.fromkeys([*board.columns[:1], "coverage", *board.columns[1:]]))


def findings_across(board: Leaderboard) -> list[tuple[Finding, list[str]]]:
    """Each kind of finding at each severity, the most severe first, with the models that have it."""
    kinds: dict[tuple[str, str], tuple[Finding, list[str]]] = {}
    for entry in board.models:
        for finding in entry.findings:
            _, models = kinds.setdefault((finding.code, finding.severity), (finding, []))
            models.append(entry.label)
    return sorted(kinds.values(), key=lambda kind: SEVERITIES.index(kind[0].severity))


def is_timed(board: Leaderboard) -> bool:
    return any(entry.training_time or entry.prediction_time for entry in board.ranked)


def leaderboard_lead(board: Leaderboard) -> Lead:
    failures = _failures_of_others(board)
    if not board.ranked or board.rank_by is None:
        return Lead("unsound", "No model could be ranked.", failures, "")
    leader, info = board.ranked[0], board.info(board.rank_by)
    failures = _failures_of_leader(leader) + failures
    value = figures.value_of(leader.metrics[board.rank_by], info)
    headline, *displaced = [*failures, f"{quote(leader.label)} leads, with {info.spoken()} {value}."]

    has_warning = any(finding.severity == "warning" for finding in leader.findings)
    some_set_aside = len(board.ranked) < len(board.models)
    rests_on_a_guess = board.threshold_assumed and info.family == "labels"
    tone: Tone = "sound"
    if failures:
        tone = "unsound"
    elif has_warning or some_set_aside or rests_on_a_guess:
        tone = "caution"
    doubt = _assumed_cut(board.rank_by) if rests_on_a_guess else ""
    summary = " ".join(filter(None, (_margin(board.ranked), doubt, _best_that_passes(board.ranked), _shared(board))))
    return Lead(tone, headline, displaced, summary)


def _failures_of_leader(leader: Entry) -> list[str]:
    sentences = []
    name = f"leader, {quote(leader.label)}"
    if leader.failed_gates:
        sentences.append(f"The {name}, {phrases.gate_failure(leader.gates)}.")
    if critical := [finding for finding in leader.findings if finding.severity == "critical"]:
        worst, *others = critical
        if not any(worst.clause in sentence for sentence in sentences):  # as the gate of --fail-on has said it
            sentences.append(f"Do not rely on the {name}: {worst.clause}.")
        sentences += [f"{finding.title}." for finding in others]
    return sentences


def _failures_of_others(board: Leaderboard) -> list[str]:
    leader = board.ranked[0] if board.ranked else None
    without_report = [entry for entry in board.models if entry.error]
    failing = [entry for entry in board.models if entry is not leader and failed_gates(entry)]
    sentences = []
    if without_report:
        sentences.append(f"No report could be made for {_names(without_report)}.")
    leader_failed = leader is not None and bool(failed_gates(leader))
    if leader_failed and len(failing) == len(board.models) - 1 > 1:
        sentences.append("Every other model failed a gate too.")
    elif leader_failed and failing:
        sentences.append(f"{_names(failing)} failed a gate too.")
    elif len(failing) == 1:
        sentences.append(f"{_names(failing)} {phrases.gate_failure(failing[0].gates)}.")
    elif failing:
        sentences.append(f"{_names(failing)} failed a gate. For the first, {failing[0].failed_gates[0].clause}.")
    return sentences


def _assumed_cut(metric: str) -> str:
    own = ", or --threshold min-cost for each model's cheapest" if metric == "cost" else ""
    return (
        "That is with scores cut at an assumed 0.5, and another threshold may turn the order round. Give yours with "
        f"--threshold{own}."
    )


def _margin(ranked: list[Entry]) -> str:
    followers = ranked[1:]
    if level := [entry for entry in followers if entry.standing == "indistinguishable"]:
        return f"On this data {_names(level)} cannot be told apart from it."
    if followers and all(entry.standing == "behind" for entry in followers):
        return "It beats every other ranked model by more than chance explains."
    return ""


def _best_that_passes(ranked: list[Entry]) -> str:
    # Where even the best may be a guess, no other is to be put forward.
    may_all_guess = any(finding.code == "no-better-than-chance" for finding in ranked[0].findings)
    if may_all_guess or not failed_gates(ranked[0]):
        return ""
    for entry in ranked:
        if not failed_gates(entry):
            return f"The best model that passes every gate is {quote(entry.label)}, at rank {entry.rank}."
    return ""


def _shared(board: Leaderboard) -> str:
    if not (shared := board.shared_warnings):
        return ""
    titles = " ".join(f"{finding.title}." for finding in shared)
    return f"Every model has {'this warning' if len(shared) == 1 else 'these warnings'}: {titles}"


def _names(entries: list[Entry]) -> str:
    return listing((quote(entry.label) for entry in entries), 4)


def leaderboard_rows(board: Leaderboard) -> list[dict[str, Any]]:
    metrics = board_columns(board)
    return [_model_row(entry, metrics) for entry in board.models]


def _model_row(entry: Entry, metrics: Sequence[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"rank": entry.rank, "model": entry.label, "rows": entry.rows}
    for name in metrics:
        result = entry.metrics.get(name, Estimate())
        row |= {name: result.value, f"{name}_low": result.low, f"{name}_high": result.high}
    row |= {
        "standing": entry.standing,
        "p_value": entry.against_leader.p_value if entry.against_leader else None,
        "findings": " ".join(finding.code for finding in entry.findings),
        "gates_passed": all(gate.passed for gate in entry.gates) if entry.gates else None,
        "training_time": entry.training_time,
        "prediction_time": entry.prediction_time,
        "problem": entry.error or entry.unranked,
        "failed_gates": "; ".join(gate.label for gate in entry.failed_gates),
        "runs": entry.runs,
    }
    return row | {f"param_{name}": value for name, value in entry.parameters.items()}


_LISTED_MODELS = 15


def leaderboard_summary(board: Leaderboard) -> list[str]:
    unranked = [f"Not ranked: {entry.label}. {entry.unranked}" for entry in board.models if entry.unranked]
    # A note may end in a command, which must stay on one line.
    return paragraphs(lead_lines(leaderboard_lead(board)), _ranking(board) + unranked, board.notes)


def _ranking(board: Leaderboard) -> list[str]:
    if not board.rank_by:
        return []
    info = board.info(board.rank_by)
    coverage = [name for name in board_columns(board)[1:] if name == "coverage"]
    rows = [["", "", info.title, f"{share(board.confidence)} interval", *selection.titles(board, coverage), ""]]
    for entry in board.ranked[:_LISTED_MODELS]:
        result = entry.metrics[board.rank_by]
        row = [str(entry.rank), printable(shorten(entry.label, 40))]
        row += [figures.value_of(result, info), figures.interval(result, info)]
        row += [figures.value_of(entry.metrics.get(name), board.info(name)) for name in coverage]
        rows.append([*row, _standing(entry)])
    lines = [*wrapped(f"Ranked by {info.spoken()}. {board.rank_reason}", "", ""), *aligned(rows, left=2)]
    if others := board.ranked[_LISTED_MODELS:]:
        lines.append(f"  and {len(others):,} more")
    return lines


def _standing(entry: Entry) -> str:
    words = phrases.STANDING_WORDS[entry.standing or "untested"]
    return f"{words}, gate failed" if selection.failed_gates(entry) else words
