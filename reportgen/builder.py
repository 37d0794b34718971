"""Joins the stages: input -> Predictions -> Tally -> report."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any, Literal

from reportgen.errors import ReportError
from reportgen.inputs.dataset import Dataset, PartReader, Progress, no_progress, open_dataset
from reportgen.inputs.formats.files import Input, file_record, open_input, stem
from reportgen.inputs.join.pairing import pair_up
from reportgen.inputs.settle.renaming import with_current_names
from reportgen.inputs.settle.scheme import Scheme
from reportgen.inputs.table.labels import label_key, match_keys
from reportgen.options import Options
from reportgen.predictions import Model
from reportgen.provenance import card_of, provenance_of
from reportgen.report.findings import check_codes, findings_of
from reportgen.report.gates import Check, gates_of, parse_gates
from reportgen.report.records import Comparison, InputFile, ReportData, Results
from reportgen.report.stored import load_report, looks_like_report
from reportgen.report.verdict import headline_of, verdict_of
from reportgen.stats.analyses.operating_points import check_goals
from reportgen.stats.compare.comparison import compare
from reportgen.stats.metrics.catalog import METRICS
from reportgen.stats.results import results_of
from reportgen.stats.tally.tally import Tally, either, tally_block
from reportgen.wording import quote
from reportgen.workers import Workers, open_workers

Role = Literal["predictions", "truth", "baseline"]


@dataclass(frozen=True)
class Inputs:
    """Each is a path, a table in memory or an opened Input. A baseline may also be a report."""

    predictions: Any
    truth: Any = None
    baseline: Any = None
    baseline_name: str | None = None


@dataclass(frozen=True)
class Built:
    report: ReportData
    model: Model | None  # the rows, if they were asked for
    doubt: str | None  # see Choice


def checks_of(options: Options, has_baseline: bool) -> list[Check]:
    """The gates, parsed. Done before reading, so that a misspelling costs no time."""
    check_codes(options.ignore)
    names = [name for name, entry in METRICS.items() if entry.source != "apart"]
    return parse_gates(options, names, has_baseline)


def _tally_part(reader: PartReader, scheme: Scheme, options: Options) -> Tally | None:
    tally = None
    for block, names in reader.predictions(scheme):
        tally = either(tally, tally_block(block, names, scheme.problem, options))
    return tally


def _results(dataset: Dataset, options: Options, workers: Workers | None, progress: Progress) -> Results:
    each = partial(_tally_part, scheme=dataset.scheme, options=options)
    tally = None
    for done, part in enumerate(workers.in_order(each, dataset.readers) if workers else map(each, dataset.readers), 1):
        tally = either(tally, part)
        progress("Counting", done / len(dataset.readers))
    assert tally is not None
    return results_of(tally, dataset.scheme.problem, options)


def results_of_model(model: Model, options: Options) -> Results:
    tallies = (tally_block(block, names, model.problem, options) for block, names in model.blocks())
    return results_of(reduce(add, tallies), model.problem, options)


def baseline_options(options: Options, positive: str | None) -> Options:
    """A baseline is read like the model and has its positive class, but only its overall figures are needed."""
    goals = dict.fromkeys(("min_recall", "min_precision", "max_fpr", "cost_fp", "cost_fn", "prevalence"))
    return options.model_copy(update={"positive": positive, "slice": (), "show": (), "fold": "none", **goals})


def _stored_comparison(results: Results, stored: ReportData, name: str, options: Options) -> Comparison:
    stored = with_current_names(stored, options)
    same_positive = not results.positive or match_keys(
        [label_key(results.positive)], [label_key(stored.positive or "")]
    )
    if stored.task != results.task or not same_positive:
        kinds = (
            f"{r.task}{f' with the positive class {quote(r.positive)}' if r.positive else ''}"
            for r in (stored, results)
        )
        raise ReportError(
            f"The baseline {quote(name)} is {next(kinds)}, and this report is {next(kinds)}. "
            "Build both alike, with --positive."
        )
    return compare(results, stored, name, None, options)


def name_of(data: Any, otherwise: str) -> str:
    return stem(Path(data)) if isinstance(data, str | os.PathLike) else otherwise


def build_report(inputs: Inputs, options: Options, progress: Progress = no_progress, keep_rows: bool = False) -> Built:
    checks, card = checks_of(options, inputs.baseline is not None), card_of(options.card)
    name = options.name or card.name or name_of(inputs.predictions, "model")
    baseline_name = inputs.baseline_name or name_of(inputs.baseline, "baseline")
    with ExitStack() as cleanup:
        background = ThreadPoolExecutor(2)
        cleanup.callback(background.shutdown, wait=False, cancel_futures=True)
        files: list[Future[InputFile]] = []

        def opened(role: Role, data: Any) -> Input:
            found = open_input(data, options, cleanup, f"the {role} table")
            files.append(background.submit(found.record, role))
            return found

        source = opened("predictions", inputs.predictions).source
        truth = None if inputs.truth is None else opened("truth", inputs.truth).source
        stored = inputs.baseline if isinstance(inputs.baseline, ReportData) else None
        if isinstance(inputs.baseline, str | os.PathLike) and looks_like_report(path := Path(inputs.baseline)):
            stored = load_report(path, ReportData)
            files.append(background.submit(file_record, "baseline", path.name, (path,)))
        other = None if inputs.baseline is None or stored else opened("baseline", inputs.baseline).source

        workers = cleanup.enter_context(open_workers(options.scheduler)) if options.scheduler else None
        all_rows = keep_rows or other is not None
        dataset = open_dataset(source, truth, options, compared=all_rows, workers=workers, progress=progress)
        check_goals(dataset.scheme.problem, options)
        model = dataset.whole() if all_rows else None
        comparison: Comparison | None = None
        if other is not None and model is not None:
            settings = baseline_options(options, model.problem.positive)
            if options.cluster and other.find(options.cluster) is None:
                settings = settings.model_copy(update={"cluster": None})  # pairing gives it the model's
            computing = background.submit(results_of_model, model, options)
            theirs = open_dataset(other, truth, settings, compared=True, progress=progress)
            if options.positive is None and theirs.scheme.choice.doubt:
                raise ReportError(theirs.scheme.choice.doubt)
            pair = pair_up(model, theirs.whole(), (source.name, other.name))
            before, results = results_of_model(pair.baseline, settings), computing.result()
            comparison = compare(results, before, baseline_name, pair, options)
            comparison = comparison.model_copy(update={"reading": theirs.reading})
        else:
            results = results_of_model(model, options) if model else _results(dataset, options, workers, progress)
            if stored:
                comparison = _stored_comparison(results, stored, baseline_name, options)
        resolved = options.model_copy(update={"name": name})
        provenance = provenance_of([file.result() for file in files], resolved)

    report = ReportData(
        **vars(results),
        title=options.title or ("Model audit" if options.audit else "Model evaluation"),
        name=name,
        audit=options.audit,
        paper=options.paper,
        comparison=comparison,
        reading=dataset.reading,
        limits=options.limits,
        card=card,
        provenance=provenance,
    )
    report = report.model_copy(
        update={"findings": findings_of(report, options.ignore), "headline": headline_of(report)}
    )
    judged = {"verdict": verdict_of(report), "gates": gates_of(report, checks, options.fail_on)}
    return Built(report.model_copy(update=judged), model, dataset.scheme.choice.doubt)
