"""The logs of Inspect and promptfoo as tables, with one row for each answer. read/graded.py gives the roles."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from reportgen.errors import ReportError

Row = dict[str, Any]
_INSPECT_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}  # correct, partly so, incorrect, no answer
_PROMPTFOO_ERROR = 2  # of `failureReason`
_EXCERPT = 1_000
_SHORT_LABEL = 40


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _objects(value: Any) -> list[Row]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _excerpt(value: Any) -> str | None:
    """For --show. A conversation is told by its last message."""
    if messages := _objects(value):
        return _excerpt(messages[-1].get("content", messages[-1].get("text")))
    return None if value is None else str(value)[:_EXCERPT]


# Inspect


def _grade(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _grade(each) for key, each in value.items()}
    return _INSPECT_GRADES.get(value, value) if isinstance(value, str) else value


def _scores(sample: Row) -> Row:
    scores = sample.get("scores")
    return {name: _grade(_at(score, "value")) for name, score in scores.items()} if isinstance(scores, dict) else {}


def _inspect_row(sample: Row, has_epochs: bool) -> Row:
    question, epoch = sample.get("id"), sample.get("epoch", 1)
    row = {"sample": str(question) if epoch == 1 else f"{question}/epoch-{epoch}", "id": question}
    if has_epochs:
        row["epoch"] = epoch
    return row | {
        "scores": _scores(sample) or None,
        "errored": bool(sample.get("error")),
        "input": _excerpt(sample.get("input")),
        "target": _excerpt(sample.get("target")),
        "output": _excerpt(_at(sample, "output", "completion")),
        "metadata": sample.get("metadata") or None,
    }


def _never_run(log: Row, samples: list[Row], epochs: int) -> list[Row]:
    """An evaluation that was cut short must not pass for a whole one."""
    planned = _at(log, "eval", "dataset", "sample_ids")
    if log["status"] == "success" or not isinstance(planned, list):
        return []
    logged = {(str(sample.get("id")), str(sample.get("epoch", 1))) for sample in samples}
    every = ((question, epoch) for epoch in range(1, epochs + 1) for question in planned)
    return [{"id": question, "epoch": epoch} for question, epoch in every if (str(question), str(epoch)) not in logged]


def _reduced(log: Row, rows: list[Row]) -> list[Row]:
    """One row for each question, with the marks that Inspect made of its epochs, such as their best."""
    questions: dict[str, Row] = {}
    for row in rows:
        first = {key: value for key, value in row.items() if key != "epoch"} | {"sample": str(row["id"]), "scores": {}}
        questions.setdefault(str(row["id"]), first)["errored"] |= row["errored"]
    for reduction in _objects(log.get("reductions")):
        name = "/".join(str(reduction[key]) for key in ("scorer", "reducer") if reduction.get(key))
        for score in _objects(reduction.get("samples")):
            if question := questions.get(str(score.get("sample_id"))):
                question["scores"][name] = _grade(score.get("value"))
    return list(questions.values())


def _marked(value: Any, path: str) -> list[str]:
    if isinstance(value, dict):
        return [name for key, each in value.items() for name in _marked(each, f"{path}.{key}")]
    return [] if value is None or value != value else [path]


def _with_weights(rows: list[Row]) -> list[Row]:
    """Inspect averages each question's epochs first, so one that lost an epoch counts no less."""
    marked = [_marked(row["scores"], "weight") for row in rows]
    epochs = Counter((str(row["id"]), name) for row, names in zip(rows, marked, strict=True) for name in names)
    if len(set(epochs.values())) <= 1:
        return rows
    most, names = max(epochs.values()), {name for _, name in epochs}
    return [row | {name: most / (epochs[str(row["id"]), name] or 1) for name in sorted(names)} for row in rows]


def _inspect_rows(log: Row, name: str) -> list[Row]:
    samples = _objects(log.get("samples"))
    if not any(map(_scores, samples)):
        raise ReportError(
            f"{name} is an Inspect log without scored samples. Score it with `inspect score`, or evaluate again with "
            "its samples logged."
        )
    epochs = max(sample["epoch"] if isinstance(sample.get("epoch"), int) else 1 for sample in samples)
    epochs = min(epochs, len(samples))
    rows = [_inspect_row(sample, epochs > 1) for sample in (*samples, *_never_run(log, samples, epochs))]
    takes_the_mean = _at(log, "eval", "config", "epochs_reducer") in (None, [], ["mean"])
    if takes_the_mean or epochs == 1:
        return _with_weights(rows)
    if not log.get("reductions"):
        raise ReportError(f"{name} reduces its epochs by no mean, and lacks the result. Finish it: inspect eval-retry.")
    return _reduced(log, rows)


# promptfoo


def are_promptfoo_keys(keys: Iterable[str]) -> bool:
    return {"testIdx", "promptIdx", "success", "provider"} <= set(keys)


def _provider(result: Row) -> str:
    return str(_at(result, "provider", "label") or _at(result, "provider", "id"))


def _prompts(results: list[Row]) -> dict[str, str]:
    """A short name for each prompt, whose label is often its whole text."""
    in_order = sorted(results, key=lambda result: str(result["promptIdx"]).zfill(9))
    labels = dict.fromkeys(str(_at(result, "prompt", "label")) for result in in_order)
    are_short = all(len(label) <= _SHORT_LABEL and label.isprintable() for label in labels)
    return {label: label if are_short else f"prompt {number}" for number, label in enumerate(labels, 1)}


def _models(results: list[Row], prompts: dict[str, str]) -> dict[str, str]:
    """By `promptIdx`, which stands for a provider with a prompt."""
    pairs = {str(each["promptIdx"]): (_provider(each), prompts[str(_at(each, "prompt", "label"))]) for each in results}
    varying = [side for side in (0, 1) if len({pair[side] for pair in pairs.values()}) > 1] or [0]
    names = {index: " with ".join(pair[side] for side in varying) for index, pair in pairs.items()}
    times = Counter(names.values())  # one provider may be listed twice, with other settings
    return {index: name if times[name] == 1 else f"{name} ({index})" for index, name in names.items()}


def _case(result: Row) -> str:
    """--repeat runs a test again under the next `testIdx`."""
    return json.dumps([result.get("vars"), *(_at(result, "testCase", key) for key in ("assert", "description"))])


def _promptfoo_rows(results: list[Row]) -> list[Row]:
    prompts = _prompts(results)
    models, cases = _models(results, prompts), dict[str, Any]()
    rows = [
        {
            "testIdx": result["testIdx"],
            "test": cases.setdefault(_case(result), result["testIdx"]),
            "vars_hash": hashlib.sha256(json.dumps(result.get("vars"), sort_keys=True).encode()).hexdigest()[:16],
            "model": models[str(result["promptIdx"])],
            "provider": _provider(result),
            "prompt": prompts[str(_at(result, "prompt", "label"))],
            "errored": result.get("failureReason") == _PROMPTFOO_ERROR or bool(_at(result, "response", "error")),
            "description": _at(result, "testCase", "description"),
            "output": _excerpt(_at(result, "response", "output")),
            "metadata": _at(result, "testCase", "metadata") or None,
            **{key: result.get(key) for key in ("success", "score", "namedScores", "vars", "latencyMs", "cost")},
        }
        for result in results
    ]
    if all(row["test"] == row["testIdx"] for row in rows):
        return [{key: value for key, value in row.items() if key != "test"} for row in rows]
    return rows


def rows_of_log(document: Any, name: str) -> list[Row] | None:
    """None unless it is one of these logs."""
    if not isinstance(document, dict):
        return None
    if {"status", "eval", "plan"} <= document.keys():
        return _inspect_rows(document, name)
    if {"results", "configs", "versions"} <= document.keys():
        raise ReportError(
            f"{name} holds lm-evaluation-harness's totals, and no rows. Run it with --log_samples, and give a "
            "samples_*.jsonl file."
        )
    results = _objects(_at(document, "results", "results") or document.get("results"))
    return _promptfoo_rows(results) if results and all(map(are_promptfoo_keys, results)) else None
