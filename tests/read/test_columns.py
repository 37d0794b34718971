"""The columns that an analysis asks for follow their rows, whatever becomes of those."""

from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from helpers import binary, saved

from reportgen import ReportError
from reportgen.columns import ColumnRequest
from reportgen.read.dataset import open_dataset
from reportgen.read.pairs import pair_up
from reportgen.read.sources import open_input
from reportgen.settings import Options, resolve

IDS = np.arange(60)
FRAME = binary(60).assign(id=IDS, amount=IDS * 2.5, picture=[f"{row}.png" for row in IDS], kind=IDS % 3)
ASKED = (
    ColumnRequest("cost", ("Amount",), "amounts"),
    ColumnRequest("image", ("picture",), "texts"),
    ColumnRequest("tag", ("kind",), "categories"),
)


def dataset(data, columns=ASKED, **given):
    options = resolve(Options, given).asking_for(columns)
    with ExitStack() as cleanup:
        truth = open_input(options.truth_file, options, cleanup).source if options.truth_file else None
        return open_dataset(open_input(data, options, cleanup).source, truth, options)


def check(rows, names):
    ids = names.ids.to_pylist()
    assert ids and rows.column("cost").tolist() == [2.5 * row for row in ids]
    assert names.columns_of("image")["picture"].to_pylist() == [f"{row}.png" for row in ids]
    assert list(map(int, names.column("tag").to_pylist())) == [row % 3 for row in ids]


def test_block_by_block_and_all_at_once():
    for number in range(3):
        saved(FRAME[20 * number : 20 * number + 20], f"parts/part-{number}.csv")
    found = dataset("parts", where="id>=7")
    assert found.codebook.problem.columns == (("cost", "amount"), ("image", "picture"), ("tag", "kind"))
    for reader in found.readers:
        check(*next(reader.predictions(found.codebook)))
    model = found.whole()
    check(*next(model.blocks()))
    check(model.rows.take(np.array([9, 2])), model.names.take(np.array([9, 2])))


def test_from_a_truth_file_in_another_order():
    model = dataset(FRAME[["id", "y_score"]], truth_file=saved(FRAME.drop(columns="y_score")[::-1], "t.csv")).whole()
    check(model.rows, model.names)


def test_a_baseline_gets_the_models_on_the_rows_that_they_share():
    baseline = dataset(FRAME[["id", "y_true", "y_score"]][:10:-1], ()).whole()
    pair = pair_up(dataset(FRAME[:50]).whole(), baseline, ("new", "old"), common_rows=True)
    assert len(pair.model.rows) == 39
    for model in (pair.model, pair.baseline):
        check(model.rows, model.names)


def test_each_run_has_them():
    stacked = pd.concat([FRAME.assign(seed=1), FRAME[::-1].assign(seed=2)])
    for run in dataset(stacked, repeat="seed").runs().values():
        check(run.rows, run.names)


@pytest.mark.parametrize(("cell", "said"), [(-1, "-1"), (None, "missing")])
def test_a_bad_amount_is_refused_with_its_place(cell, said):
    frame = FRAME.assign(amount=FRAME.amount.mask(IDS == 4, cell))
    with pytest.raises(ReportError, match=f"p.csv, line 6, column 'amount': the cost is {said}"):
        dataset(saved(frame, "p.csv"))


def test_another_table_gets_the_same_groups_where_it_has_their_columns():
    asked = [
        ColumnRequest("slice", ("amount", "kind", "picture"), "groups"),
        ColumnRequest("grade", ("band",), "grades"),
    ]
    own = dataset(FRAME.assign(band=IDS % 2), asked)
    other = FRAME.assign(amount=IDS, kind=IDS % 12, band=1).drop(columns="picture")
    model = dataset(other, own.same_groups()).whole()
    amount, kind, band = model.problem.groupings
    assert amount.labels == own.codebook.problem.groupings[0].labels
    assert amount.labels[0] == "amount=under 37" and np.bincount(model.rows.groups[0]).tolist() == [37, 23]
    assert kind.labels[:-1] == tuple(f"kind={value}" for value in range(12))
    assert (band.kind, band.labels) == ("grade", ("1",))
