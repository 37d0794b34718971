"""build(y_true=, y_score=, y_pred=): arrays that are given one by one become one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reportgen.addresses import is_location
from reportgen.errors import ReportError, suggestion
from reportgen.inputs.detect.subjects import names_subject
from reportgen.inputs.formats.memory import names_and_columns
from reportgen.inputs.table.conditions import parse_condition
from reportgen.inputs.table.names import name_key
from reportgen.options import NO_COLUMN, Options, resolve
from reportgen.wording import listing, quote

Keywords = dict[str, Any]
_ONE_COLUMN = ("id", "weight", "cluster", "repeat", "fold", "grade", "time", "baseline_predicted")
_SEVERAL_COLUMNS = ("slice", "protected", "scan", "show", "baseline_score")
_CONDITIONS = ("where", "reference_where")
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
    wanted = [(name, option) for option in _ONE_COLUMN if (name := getattr(options, option))]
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
    if "all" in options.scan and "all" not in columns:
        return columns
    keys = set(map(name_key, known))
    for name, option in wanted:
        if keys.isdisjoint({name_key(name), name_key(name.partition(".")[0])}) and name != "all":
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
