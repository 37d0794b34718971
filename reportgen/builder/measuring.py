"""Step 2: one model's rows are tallied, and the tally gives its figures."""

from functools import partial

from reportgen.inputs.dataset import Dataset, PartReader, Progress
from reportgen.inputs.settle.scheme import Scheme
from reportgen.options import StatisticsOptions
from reportgen.stats.results import Measurement, measure
from reportgen.stats.tally.tally import Tally, either, tally_block
from reportgen.workers import Workers


def _tally_part(reader: PartReader, scheme: Scheme, options: StatisticsOptions) -> Tally | None:
    tally = None
    for block, names in reader.predictions(scheme):
        tally = either(tally, tally_block(block, names, scheme.problem, options))
    return tally


def measure_dataset(
    dataset: Dataset, options: StatisticsOptions, workers: Workers | None, progress: Progress
) -> Measurement:
    """Block by block, so that the rows need not fit in memory."""
    each = partial(_tally_part, scheme=dataset.scheme, options=options)
    parts = workers.in_order(each, dataset.readers) if workers else map(each, dataset.readers)
    tally = None
    for done, part in enumerate(parts, 1):
        tally = either(tally, part)
        progress("Counting", done / len(dataset.readers))
    assert tally is not None
    return measure(tally, dataset.scheme.problem, options)
