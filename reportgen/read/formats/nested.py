"""Objects inside cells, spread into columns named `outer.inner`.

An object is a JSON object, an Arrow struct or map, or a list of {label, score}, whose labels are its keys.
Values are a Python list or an Arrow array.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.json_text import encodable
from reportgen.options import ReadingOptions
from reportgen.read.table import cells
from reportgen.read.table.blocks import Column, filled
from reportgen.read.table.lists import is_spark_vector
from reportgen.read.table.names import tidy_name
from reportgen.rows import Array

Steps = tuple[str, ...]  # the keys that lead from a stored column to a value inside it
KEYS_FROM_ROWS = 5_000
_DEEPEST = 8
_FEW_KEYS = 200
_SCORED_LABEL = ("label", "score")
_MAP_ENTRY = ("key", "value")


@dataclass(frozen=True)
class Objects:
    """A column of objects."""

    keys: list[str]
    largest: int  # the most keys that one object has
    values_of: Callable[[str], Any]

    @property
    def is_table(self) -> bool:
        """Word counts, whose keys change from row to row, are not."""
        return 0 < len(self.keys) <= min(max(_FEW_KEYS, 4 * self.largest), limits.CLASSES)


def as_object(value: Any) -> dict[Any, Any] | None:
    """One JSON value as an object. A pipeline wraps its answer to one input in a list."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and value and all(map(_is_scored_label, value)):
        scores = {str(item["label"]): item["score"] for item in value}
        return scores if len(scores) == len(value) else None
    return None


def _is_scored_label(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() == set(_SCORED_LABEL)


def _python_objects(values: Sequence[Any]) -> Objects | None:
    objects = [as_object(value) or {} for value in values]
    keys = {str(key): key for each in objects for key in each}
    if not keys or is_spark_vector(keys):
        return None

    def values_of(key: str) -> list[Any]:
        stored = keys.get(key, key)
        return [each.get(stored) for each in objects]

    return Objects(list(keys), max(map(len, objects)), values_of)


def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in kind) if pa.types.is_struct(kind) else ()


def _entry_names(kind: Any) -> tuple[str, str] | None:
    """The fields that hold key and value, in a list of entries."""
    names = set(_field_names(getattr(kind, "value_type", pa.null())))
    return next((pair for pair in (_MAP_ENTRY, _SCORED_LABEL) if names == set(pair)), None)


def may_hold_objects(kind: Any) -> bool:
    if pa.types.is_struct(kind):
        return not is_spark_vector(_field_names(kind))
    return bool(pa.types.is_map(kind) or _entry_names(kind))


def _struct_objects(column: Column) -> Objects:
    fields = dict(zip(_field_names(column.type), column.flatten(), strict=True))
    return Objects(list(fields), len(fields), lambda key: fields.get(key, pa.nulls(len(column))))


def _listed_objects(column: Column, key_field: str, value_field: str) -> Objects:
    lengths, entries = filled(pc.list_value_length(column), 0), column.flatten()
    owners = np.repeat(np.arange(len(column)), lengths)

    def by_row(values: Column, rows: Array) -> Column:
        """Each value in its own row, and null in the others."""
        places = np.full(len(column), len(values))
        places[rows] = np.arange(len(values))
        return pa.concat_arrays([values, pa.nulls(1, values.type)]).take(places)

    largest = int(lengths.max(initial=0))
    if (key_field, value_field) == _SCORED_LABEL and largest == 1:
        return _struct_objects(by_row(entries, owners))
    codes, keys = cells.distinct(pc.struct_field(entries, key_field))
    code_of = {key or "": code for code, key in enumerate(cells.as_text(keys).to_pylist())}
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(len(keys) + 1))
    values = pc.struct_field(entries, value_field)

    def values_of(key: str) -> Column:
        if key not in code_of:
            return pa.nulls(len(column), values.type)
        wanted = order[starts[code_of[key]] : starts[code_of[key] + 1]]
        return by_row(values.take(wanted), owners[wanted])

    return Objects(list(code_of), largest, values_of)


def _objects(values: Any) -> Objects | None:
    if not isinstance(values, pa.Array):
        return _python_objects(values)
    if not may_hold_objects(values.type):
        return None
    entry = _entry_names(values.type)
    return _listed_objects(values, *entry) if entry else _struct_objects(values)


def _mostly_objects(values: Any) -> bool:
    """A model's stray answer may be an object, among answers that are not."""
    if isinstance(values, pa.Array):
        return True
    present = [value for value in values if value is not None]
    return 2 * sum(as_object(value) is not None for value in present) > len(present)


def _leaves(values: Any, steps: Steps, kept_whole: Collection[str]) -> Iterator[Steps]:
    """`steps` begins with the stored column's own name."""
    objects = _objects(values) if len(steps) <= _DEEPEST and _mostly_objects(values) else None
    if objects is None or not objects.is_table:
        yield steps
        return
    if _name(steps) in kept_whole:
        yield steps
    for key in objects.keys:
        yield from _leaves(objects.values_of(key), (*steps, key), kept_whole)


def _name(steps: Steps) -> str:
    return ".".join(tidy_name(encodable(step)) for step in steps)


@dataclass(frozen=True)
class Fields:
    """A table's columns, each with the stored column that it is, or is inside."""

    header: tuple[str, ...]
    places: tuple[tuple[int, Steps], ...]

    @property
    def nested(self) -> frozenset[str]:
        return frozenset(name for name, (_, steps) in zip(self.header, self.places, strict=True) if steps)

    def _places_of(self, columns: Sequence[str]) -> dict[str, tuple[int, Steps]]:
        first_of_name = dict(zip(self.header[::-1], self.places[::-1], strict=True))
        return {name: first_of_name[name] for name in columns}

    def stored_for(self, columns: Sequence[str]) -> list[int]:
        return list(dict.fromkeys(index for index, _ in self._places_of(columns).values()))

    def pick(self, columns: Sequence[str], stored: Callable[[int], Any]) -> dict[str, Any]:
        """These columns' values in one block, given a stored column's."""
        opened: dict[tuple[int, Steps], Objects | None] = {}
        return {name: _values_at(*place, stored, opened) for name, place in self._places_of(columns).items()}


def _values_at(
    index: int, steps: Steps, stored: Callable[[int], Any], opened: dict[tuple[int, Steps], Objects | None]
) -> Any:
    # As an inner function this would refer to itself, and so keep every block alive until garbage is collected.
    if not steps:
        return stored(index)
    outer = index, steps[:-1]
    if outer not in opened:
        opened[outer] = _objects(_values_at(*outer, stored, opened))
    objects = opened[outer]
    return objects.values_of(steps[-1]) if objects else [None] * len(stored(index))


def fields_of(names: Sequence[str], first_values: Callable[[int], Any], options: ReadingOptions) -> Fields:
    """`first_values` gives a stored column's leading values, or none if they cannot be objects."""
    real = {_name((name,)) for name in names}
    kept_whole = {name for each in options.columns if each.form in ("groups", "texts") for name in each.names}
    header, places = [], []
    for index, name in enumerate(names):
        for steps in _leaves(first_values(index), (name,), kept_whole):
            # A real column whose name has a dot comes before a field of that name.
            if len(steps) == 1 or _name(steps) not in real:
                header.append(_name(steps))
                places.append((index, steps[1:]))
    return Fields(tuple(header), tuple(places))
