"""Python's arrays, as in build(y_true=, y_score=), and a fitted model's predictions, as one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from reportgen.addresses import is_location
from reportgen.errors import ReportError, suggestion
from reportgen.options import ALL_COLUMNS, NO_COLUMN
from reportgen.read.formats.memory import names_and_columns
from reportgen.read.table.conditions import parse_condition
from reportgen.read.table.labels import MISSING_WORDS, label_key
from reportgen.read.table.names import name_key, names_subject
from reportgen.settings import Options, resolve
from reportgen.wording import counted, listing, quote

Keywords = dict[str, Any]


def _options_that_take(*metavars: str) -> list[str]:
    """But for the truth and the predictions, which have keywords of their own."""
    fields = Options.model_fields
    return [name for name in fields if fields[name].title in metavars and name not in _PREDICTION_OPTIONS]


_PREDICTION_OPTIONS = ("truth", "predicted", "score", "top_score")
_OF_COLUMNS = _options_that_take("COL", "C|COL", "COL[+COL]", "[CLASS=]COL")
_ONE_COLUMN = [name for name in _OF_COLUMNS if Options.model_fields[name].default is None]
_SEVERAL_COLUMNS = [name for name in _OF_COLUMNS if name not in _ONE_COLUMN]
_CONDITIONS = _options_that_take("COL=VALUE")
_ROLES = {"y_true": "truth", "y_score": "score", "y_pred": "predicted"}
_EXAMPLE = "reportgen.build(y_true=y, y_score=p)"


def is_model(value: Any) -> bool:
    """Its class is asked, since a data frame has an attribute for each column."""
    return any(hasattr(type(value), name) for name in ("predict", "predict_proba", "decision_function"))


def refuse_misplaced(data: Any, misplaced: Sequence[Any]) -> None:
    if is_model(data):
        raise ReportError(
            f"build takes predictions, and this {type(data).__name__} is a model. Call "
            f"reportgen.evaluate(model, X, y), or predict first and call {_EXAMPLE}."
        )
    if misplaced:
        raise ReportError(
            f"build takes one table or path, and all else by name. For arrays, call {_EXAMPLE} or give y_pred=; "
            "for a model, reportgen.evaluate(model, X, y)."
        )


def _is_array(value: Any, option: str) -> bool:
    """As opposed to the name of a column, or several names."""
    if isinstance(value, list | tuple):
        return option in _ONE_COLUMN
    is_index_of_names = option in _SEVERAL_COLUMNS and type(value).__name__ == "Index"
    return hasattr(value, "__len__") and not isinstance(value, str | Mapping | set) and not is_index_of_names


def _with_arrays_named(options: Keywords) -> tuple[Keywords, dict[str, Any]]:
    """The options with a column's name in place of each array, and those columns."""
    columns: dict[str, Any] = {}

    def named(value: Any, option: str) -> Any:
        if not _is_array(value, option):
            return value
        own = getattr(value, "name", None)
        name = own if isinstance(own, str) and own and own not in _ROLES else option
        while columns.get(name, value) is not value:
            name += "_"
        columns[name] = value
        return name

    changed = {option: named(options[option], option) for option in _ONE_COLUMN if option in options}
    for option in (name for name in _SEVERAL_COLUMNS if name in options):
        given = options[option]
        if isinstance(given, list | tuple):
            changed[option] = [named(each, option) for each in given]
        else:
            changed[option] = named(given, option)
    return options | changed, columns


def _wanted(options: Options, known: Sequence[str]) -> list[tuple[str, str]]:
    """Each column that the options name, with its option."""
    keys = set(map(name_key, known))
    wanted = [(name, option) for option in _ONE_COLUMN if isinstance(name := getattr(options, option), str)]
    for option in _SEVERAL_COLUMNS:
        for text in getattr(options, option):
            is_one_name = name_key(text) in keys
            wanted += [(name, option) for name in ([text] if is_one_name else text.rpartition("=")[2].split("+"))]
    wanted += [(parse_condition(text, known)[0], option) for option in _CONDITIONS for text in getattr(options, option)]
    return [(name, option) for name, option in wanted if name != NO_COLUMN]


def _context(features: Any, options: Options, own: Sequence[str]) -> dict[str, Any]:
    """The features that the options name, and those that name a subject. Another could be taken for a prediction."""
    is_table = isinstance(features, Mapping) or hasattr(features, "columns") or hasattr(features, "schema")
    names, values = names_and_columns(features) if is_table else ([], [])
    columns = {str(name): column for name, column in zip(names, values, strict=True) if str(name)}
    known = [*own, *columns]
    wanted = _wanted(options, known)
    picks_from_all = any(request.pick and ALL_COLUMNS in request.names for request in options.columns)
    if picks_from_all and ALL_COLUMNS not in columns:
        return columns
    keys = set(map(name_key, known))
    for name, option in wanted:
        if keys.isdisjoint({name_key(name), name_key(name.partition(".")[0])}) and name != ALL_COLUMNS:
            hint = suggestion(name, columns, "columns") if columns else f"Give its values instead: {option}=array."
            raise ReportError(f"There is no column {quote(name)} (given to {option}). {hint}")
    asked = {name_key(each) for name, _ in wanted for each in (name, name.partition(".")[0])}
    return {name: column for name, column in columns.items() if name_key(name) in asked or names_subject(name)}


def settings_of(options: Keywords, config: Any) -> Options:
    """The options so far. Tables and models among them name no column."""
    inputs = ("truth_file", "baseline", "reference")
    named, _ = _with_arrays_named({key: value for key, value in options.items() if key not in inputs})
    return resolve(Options, named, Path(config) if config else None)


def _flattened(values: Any) -> Any:
    """Neural networks give one value a row as a matrix of one column, and often as a tensor."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
    if hasattr(values, "numpy") and not hasattr(values, "columns"):
        values = values.numpy()
    if len(getattr(values, "shape", ())) != 2 or values.shape[1] != 1 or hasattr(values, "toarray"):
        return values
    return names_and_columns(values)[1][-1] if hasattr(values, "columns") else values[:, 0]


def _check(arrays: Mapping[str, Any], features: Any) -> None:
    if not arrays:
        raise ReportError(f"build needs predictions: a path, a table, or arrays as in {_EXAMPLE}.")
    for name, values in arrays.items():
        if isinstance(values, str):
            raise ReportError(f"{name} takes an array. To name a column, write {_ROLES[name]}={quote(values)}.")
    if is_location(features):
        raise ReportError(f"Give a file or {listing(arrays)}, not both. To add the truth to a file, use truth_file=.")
    if list(arrays) == ["y_true"]:
        raise ReportError("y_true needs predictions beside it. Add y_score=, y_pred= or both.")


def table_of(
    arrays: Mapping[str, Any], features: Any, options: Keywords, config: Any
) -> tuple[dict[str, Any], Keywords]:
    """The table, and the options for it. `features` may hold the columns that they name."""
    given = {name: _flattened(values) for name, values in arrays.items() if values is not None}
    _check(given, features)
    settings = settings_of(options, config)
    if "y_true" not in given and not (settings.truth or "truth_file" in options or settings.truth_file):
        raise ReportError(f"{listing(given)} needs the true labels beside it. Add y_true=.")
    options, columns = _with_arrays_named(options)
    return _context(features, settings, [*given, *columns]) | columns | given, options


# evaluate(model, X, y). Any object with scikit-learn's methods will do.


@dataclass(frozen=True)
class _Answers:
    labels: Any
    scores: Any
    seconds: float  # of one call, for all rows


def _final_step(model: Any) -> Any:
    """The model inside a search or a pipeline."""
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


def _predicts_amounts(model: Any, truth: Any) -> bool:
    """A regressor that was fitted to 0 and 1 gives scores. Of a model that does not say, the truth must show it."""
    values = np.asarray(truth)
    if values.dtype.kind not in "iuf" or np.isin(values, (-1, 0, 1)).all():
        return False
    tags = model.__sklearn_tags__() if hasattr(model, "get_params") and hasattr(model, "__sklearn_tags__") else None
    if kind := getattr(tags, "estimator_type", None) or getattr(model, "_estimator_type", None):
        return bool(kind == "regressor")
    has_fractions = bool(np.nan_to_num(values % 1).any())
    return has_fractions and not any(hasattr(model, name) for name in ("classes_", "predict_proba"))


def _answers(model: Any, features: Any, of_numbers: bool) -> _Answers:
    started = perf_counter()
    if not hasattr(model, "predict"):
        return _Answers(None, _scores(model, features), perf_counter() - started)
    said = model.predict(features)
    seconds = perf_counter() - started
    if of_numbers:
        return _Answers(np.asarray(said), None, seconds)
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


def predictions_of(model: Any, features: Any, truth: Any, options: Keywords, config: Any) -> tuple[Any, Keywords]:
    """The table and the options for `build`."""
    if not is_model(model):
        raise ReportError(
            f"evaluate takes a fitted model first, and this {type(model).__name__} has no predict, predict_proba or "
            "decision_function. For predictions, call reportgen.build."
        )
    settings = settings_of(options, config)
    is_multilabel = np.ndim(truth) == 2 and np.shape(truth)[1] > 1
    of_numbers = settings.task == "regression" or (settings.task is None and _predicts_amounts(model, truth))
    if of_numbers and is_multilabel:
        raise ReportError("This model predicts several numbers for each row. Build a report for each output.")
    own_classes = None if is_multilabel else _classes_of(model)
    order = settings.classes or (_with_unseen(own_classes, truth) if own_classes else ())

    def table(model: Any, features: Any, truth: Any) -> tuple[Any, Keywords, _Answers]:
        answers = _answers(model, features, of_numbers)
        scores = _in_order(answers.scores, _classes_of(model), order) if own_classes else answers.scores
        labels = truth.to_numpy() if is_multilabel and hasattr(truth, "columns") else truth
        arrays = {"y_true": labels, "y_score": scores, "y_pred": answers.labels}
        return *table_of(arrays, features, options, config), answers

    data, chosen, answers = table(model, features, truth)
    if is_multilabel and not order and hasattr(truth, "columns"):
        order = [str(name) for name in truth.columns]
    if of_numbers:
        chosen["task"] = "regression"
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
