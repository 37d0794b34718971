"""Every row of a table at once, as one Model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.inputs.detect.roles import Carried
from reportgen.inputs.settle.conversion import convert
from reportgen.inputs.settle.features import feature_of
from reportgen.inputs.settle.reader import PartReader
from reportgen.inputs.settle.scheme import Scheme
from reportgen.inputs.settle.screening import Screened
from reportgen.inputs.table.table import Column, joined
from reportgen.predictions import Model, Predictions, Problem, RowNames, concatenate


def _all_names(blocks: Sequence[RowNames]) -> RowNames:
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


@dataclass
class _Gathered:
    blocks: list[Predictions] = field(default_factory=list)
    names: list[RowNames] = field(default_factory=list)

    def add(self, screened: Screened, reader: PartReader, scheme: Scheme) -> None:
        self.blocks.append(convert(screened, reader.roles, scheme))
        self.names.append(reader.names(screened.rows))

    def model(self, problem: Problem) -> Model:
        return Model(problem, concatenate(self.blocks), _all_names(self.names))


def gather(readers: Sequence[PartReader], scheme: Scheme) -> tuple[Model, Model | None]:
    """The labelled rows, and any others that are kept."""
    labelled, unlabelled = _Gathered(), _Gathered()
    scanned: dict[Carried, list[Column]] = {column: [] for column in readers[0].roles.scanned}
    for reader in readers:
        for screened in reader.screened(scheme.screen):
            labelled.add(screened, reader, scheme)
            if screened.unlabelled:
                unlabelled.add(screened.unlabelled, reader, scheme)
            for column, blocks in scanned.items():
                blocks.append(screened.rows.carried[column])
    features = tuple(feature_of(column, scanned.pop(column), readers[0].options) for column in list(scanned))
    model = replace(labelled.model(scheme.problem), features=features)
    if not unlabelled.blocks:
        return model, None
    others = unlabelled.model(scheme.problem)
    others.rows.truth.fill(0)
    return model, others
