"""evaluate(model, X, y): a fitted model's predictions as a table. Any object with scikit-learn's methods will do."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.given_arrays import Keywords, is_model, settings_of, table_of
from reportgen.inputs.table.labels import MISSING_WORDS, label_key
from reportgen.wording import counted, listing, quote


@dataclass(frozen=True)
class _Answers:
    labels: Any
    scores: Any
    seconds: float  # of one call, for all rows


def _final_step(model: Any) -> Any:
    """The classifier inside a search or a pipeline."""
    if hasattr(model, "best_estimator_"):
        return _final_step(model.best_estimator_)
    steps = getattr(model, "steps", None)
    return _final_step(steps[-1][1]) if isinstance(steps, list) and steps else model


def _classes_of(model: Any) -> list[str] | None:
    """None for a model that does not say, or that has classes for each of several outputs."""
    classes = getattr(model, "classes_", None)
    return None if classes is None or np.ndim(classes[0]) else [str(label) for label in classes]


def _scores(model: Any, features: Any) -> Any:
    if hasattr(model, "predict_proba"):
        scores = model.predict_proba(features)
        return _of_each_label(scores, model) if _is_by_output(scores, model) else np.asarray(scores)
    # One against one gives a column for each pair of classes, and none for a class.
    is_by_pair = getattr(_final_step(model), "decision_function_shape", None) == "ovo"
    if not hasattr(model, "decision_function") or (is_by_pair and len(_classes_of(model) or ()) > 2):
        return None
    margins = np.asarray(model.decision_function(features))
    # A lone margin is the second class's, whichever class is the positive one here.
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


def _is_by_output(scores: Any, model: Any) -> bool:
    return isinstance(scores, list) and hasattr(model, "classes_") and _classes_of(model) is None


def _of_each_label(scores: Sequence[Any], model: Any) -> Any:
    if not all(set(classes) <= {0, 1} for classes in model.classes_):
        raise ReportError("This model predicts several outputs that are not 0 or 1. Build a report for each output.")
    outputs = zip(scores, model.classes_, strict=True)
    return np.column_stack([each[:, np.asarray(classes) == 1].sum(axis=1) for each, classes in outputs])


def _answers(model: Any, features: Any) -> _Answers:
    started = perf_counter()
    if not hasattr(model, "predict"):
        return _Answers(None, _scores(model, features), perf_counter() - started)
    said = model.predict(features)
    seconds = perf_counter() - started
    said, scores = np.asarray(said.toarray() if hasattr(said, "toarray") else said), _scores(model, features)
    # Keras' and the boosting libraries' own models answer `predict` with scores.
    if scores is None and said.dtype.kind == "f" and not hasattr(model, "classes_") and (said % 1).any():
        return _Answers(None, said, seconds)
    return _Answers(said, scores, seconds)


def _with_unseen(classes: list[str], truth: Any) -> list[str]:
    """And the true classes that were missing from the training data. If none is known, reading says what is wrong."""
    known = set(map(label_key, classes))
    labels = {label_key(label): label for label in np.unique(np.asarray(truth).astype(str)).tolist()}
    if known.isdisjoint(labels):
        return classes
    return classes + [label for key, label in labels.items() if key not in known and not _is_missing(label)]


def _is_missing(label: str) -> bool:
    return label.strip().casefold() in ("", *MISSING_WORDS)


def _in_order(scores: Any, own: list[str] | None, order: Sequence[str]) -> Any:
    """A model's scores in the order in which they will be read. A class that it lacks gets the lowest possible."""
    if scores is None or own is None or np.ndim(scores) != 2 or scores.shape[1] != len(own):
        return scores
    places = {label_key(label): place for place, label in enumerate(own)}
    if not places.keys() <= set(map(label_key, order)):
        raise ReportError(
            f"A model has the classes {listing(map(quote, own))}, and the report is on "
            f"{listing(map(quote, order))}. List them all in classes=; to rename one, use class_name=."
        )
    padded = np.column_stack([scores, np.full(len(scores), min(scores.min(), 0), scores.dtype)])
    return padded[:, [places.get(label_key(label), -1) for label in order]]


def _duration(seconds: float, rows: int) -> str:
    time = f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"
    return f"{time} for {counted(rows, 'row')}"


def predicted(model: Any, features: Any, truth: Any, options: Keywords, config: Any) -> tuple[Any, Keywords]:
    """The table and the options for `build`."""
    if not is_model(model):
        raise ReportError(
            f"evaluate takes a fitted model first, and this {type(model).__name__} has no predict, predict_proba or "
            "decision_function. For predictions, call reportgen.build."
        )
    settings = settings_of(options, config)
    is_multilabel = np.ndim(truth) == 2 and np.shape(truth)[1] > 1
    own_classes = None if is_multilabel else _classes_of(model)
    order = settings.classes or (_with_unseen(own_classes, truth) if own_classes else ())

    def table(model: Any, features: Any, truth: Any) -> tuple[Any, Keywords, _Answers]:
        answers = _answers(model, features)
        scores = _in_order(answers.scores, _classes_of(model), order) if own_classes else answers.scores
        labels = truth.to_numpy() if is_multilabel and hasattr(truth, "columns") else truth
        arrays = {"y_true": labels, "y_score": scores, "y_pred": answers.labels}
        return *table_of(arrays, features, options, config), answers

    data, chosen, answers = table(model, features, truth)
    if is_multilabel and not order and hasattr(truth, "columns"):
        order = [str(name) for name in truth.columns]
    if order:
        chosen["classes"] = order
    if is_model(options.get("baseline")):
        chosen["baseline"] = table(options["baseline"], features, truth)[0]
    if isinstance(options.get("reference"), tuple) and len(options["reference"]) == 2:
        chosen["reference"] = table(model, *options["reference"])[0]
    if not (settings.name or settings.card.name):
        chosen["name"] = type(_final_step(model)).__name__
    if not settings.card.prediction_time:
        rows = len(answers.scores if answers.labels is None else answers.labels)
        chosen["card"] = {**(options.get("card") or {}), "prediction_time": _duration(answers.seconds, rows)}
    return data, chosen
