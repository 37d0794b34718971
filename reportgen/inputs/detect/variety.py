"""A sample of a sorted file, with some later rows that show its other classes."""

from dataclasses import replace

import numpy as np

from reportgen.inputs.detect.layouts import label_and_score_names
from reportgen.inputs.detect.sample import ColumnSample, blocks_with
from reportgen.inputs.detect.words import meaning_of
from reportgen.inputs.table import cells
from reportgen.inputs.table.names import name_key
from reportgen.inputs.table.table import Block, Source, joined

_ADDED_ROWS = 200


def _may_be_label_or_score(name: str) -> bool:
    return name_key(name) in label_and_score_names() or meaning_of(name).kind in ("truth", "prediction")


def with_variety(source: Source) -> Source:
    """A sorted file begins with one class, so add the first rows in which a likely label or score differs."""
    if not source.has_more:
        return source
    names = list(source.sample.columns)
    likely = names if len(names) == 1 else filter(_may_be_label_or_score, names)
    likely = [name for name in likely if not ColumnSample(source.sample, name).holds_score_vectors]
    spellings = {name: set(ColumnSample(source.sample, name).spellings) for name in likely}
    constant = {name: found.pop() for name, found in spellings.items() if len(found) == 1}
    pieces = [source.sample]
    blocks = blocks_with(source, names)
    while constant and (block := next(blocks, None)) is not None:
        wanted = np.zeros(len(block), dtype=bool)
        for name, text in list(constant.items()):
            codes, found = ColumnSample(block, name).distinct
            differs = np.array([spelling != text for spelling in found], dtype=bool)[codes]
            if differs.any():
                wanted[np.flatnonzero(differs)[:_ADDED_ROWS]] = True
                del constant[name]
        if wanted.any():
            pieces.append(block.take(np.flatnonzero(wanted)))
    return source if len(pieces) == 1 else replace(source, sample=_stacked(pieces))


def _stacked(pieces: list[Block]) -> Block:
    columns = {}
    for name in pieces[0].columns:
        each = [piece.columns[name] for piece in pieces]
        one_type = len({piece.type for piece in each}) == 1
        columns[name] = joined(each if one_type else list(map(cells.as_text, each)))
    numbers = np.concatenate([piece.origin.numbers for piece in pieces])
    return Block(columns, replace(pieces[0].origin, numbers=numbers))
