"""Every row of a table at once, as one Model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.inputs.settle.conversion import convert
from reportgen.inputs.settle.reader import PartReader
from reportgen.inputs.settle.scheme import Scheme
from reportgen.inputs.table.table import joined
from reportgen.predictions import Model, Predictions, RowNames, concatenate


def _all_names(blocks: Sequence[RowNames]) -> RowNames:
    if not blocks:
        return RowNames((), np.empty(0, int), np.empty(0, int))
    first = blocks[0]
    places = {place: index for index, place in enumerate(dict.fromkeys(names.places[0] for names in blocks))}
    of_blocks = np.array([places[names.places[0]] for names in blocks], np.min_scalar_type(len(places)))
    return RowNames(
        places=tuple(places),
        place=np.repeat(of_blocks, [len(names.numbers) for names in blocks]),
        numbers=np.concatenate([names.numbers for names in blocks]),
        ids=None if first.ids is None else joined([names.ids for names in blocks]),
        index=None if first.index is None else joined([names.index for names in blocks]),
        shown=tuple(map(joined, zip(*(names.shown for names in blocks), strict=True))),
    )


def gather(readers: Sequence[PartReader], scheme: Scheme) -> Model:
    labelled: list[Predictions] = []
    unlabelled: list[Predictions] = []
    names = []
    for reader in readers:
        for screened in reader.screened(scheme.screen):
            if len(screened.rows):
                labelled.append(convert(screened, reader.roles, scheme))
                names.append(reader.names(screened.rows))
            if screened.unlabelled:
                block = convert(screened.unlabelled, reader.roles, scheme)
                unlabelled.append(replace(block, truth=np.zeros_like(block.truth)))
    rows = concatenate(labelled) if labelled else unlabelled[0].view(slice(0))
    return Model(scheme.problem, rows, _all_names(names), unlabelled=concatenate(unlabelled) if unlabelled else None)
