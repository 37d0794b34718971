"""Running a batch. A bad file or a dead worker costs only its own model."""

import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from reportgen.batch import long_file, ranking
from reportgen.batch.discovery import STATE_FOLDER, Candidate, check_outside, discover
from reportgen.batch.index import leaderboard_of
from reportgen.batch.jobs import REPORTS_FOLDER, Job, Match, Outcome, build_model, compare_with_leader, positive_class
from reportgen.batch.resuming import Keys, earlier_outcome, earlier_test
from reportgen.builder.judging import parsed_gates
from reportgen.console import progress_bar, say
from reportgen.errors import ReportError, describe
from reportgen.inputs.formats.files import open_input
from reportgen.options import BatchOptions, Options
from reportgen.outputs import STAGED_SUFFIX, check_target
from reportgen.render import pdf
from reportgen.render.formats import Renderer, save_documents
from reportgen.render.templating import environment_for
from reportgen.render.terminal import leaderboard_summary
from reportgen.report.gates import check_metric
from reportgen.report.leaderboard import Leaderboard
from reportgen.report.records import Difference, split_average
from reportgen.stats.metrics.catalog import METRICS, ModelMetric, metrics_of
from reportgen.workers import Workers, cores, open_workers

_VOTERS = 5  # models whose positive class decides the batch's


@dataclass
class _Run:
    candidates: list[Candidate]
    folder: Path
    options: BatchOptions
    formats: tuple[str, ...]
    cleanup: ExitStack
    errors: dict[str, str] = field(default_factory=dict)

    @cached_property
    def workers(self) -> Workers:
        count = min(self.options.jobs or cores(), len(self.candidates))
        started: Workers = self.cleanup.enter_context(open_workers(self.options.scheduler, count))
        return started

    @cached_property
    def shares(self) -> dict[str, long_file.ModelRows]:
        if self.options.model_column is None:
            return {}
        scratch = self.folder / STATE_FOLDER / "rows"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        self.cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        source = open_input(self.candidates[0].path, self.options, self.cleanup).source
        return long_file.split(source, self.options.model_column, {c.label: scratch / c.slug for c in self.candidates})

    def ready(self, job: Job) -> Job:
        return replace(job, share=self.shares.get(job.label))

    def jobs(self, keys: Keys, positive: str | None) -> dict[str, Job]:
        shared = {name: getattr(self.options, name) for name in Options.model_fields}
        # Workers may have another working folder.
        shared |= {name: path.absolute() for name in ("truth_file", "baseline", "templates") if (path := shared[name])}
        card = self.options.card.model_copy(
            update={"logo": self.options.card.logo and self.options.card.logo.absolute()}
        )
        jobs = {}
        for each in self.candidates:
            times = {name: time for name in ("training_time", "prediction_time") if (time := getattr(each, name))}
            own = {"name": each.label, "title": None, "positive": positive, "scheduler": None, "output": ()}
            options = Options.model_validate(shared | own | each.overrides | {"card": card.model_copy(update=times)})
            job = Job(
                each.label,
                each.slug,
                each.path,
                options,
                self.folder,
                self.formats,
                voted=self.options.positive is None,
            )
            try:
                jobs[each.label] = replace(job, key=keys.of(job), recorded=keys.record(each.path))
            except ReportError as error:
                self.errors[each.label] = str(error)
        return jobs

    def common_positive(self, jobs: list[Job]) -> str | None:
        for start in range(0, len(jobs), _VOTERS):
            answers = sorted(
                self.workers.run(positive_class, map(self.ready, jobs[start : start + _VOTERS])), key=lambda a: a[0]
            )
            if votes := Counter(answer for _, answer in answers if not isinstance(answer, BaseException)):
                return votes.most_common(1)[0][0]
        return None

    def perform(self, stage: str, function: Callable[[Any], Any], tasks: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        """Each label with its result or failure, shown on a bar or in plain lines."""
        labels = list(tasks)
        with progress_bar() as progress:
            for done, (number, result) in enumerate(self.workers.run(function, tasks.values()) if tasks else (), 1):
                progress(f"{stage} {done} of {len(tasks)}", done / len(tasks))
                if not sys.stderr.isatty():
                    failed = " failed" if isinstance(result, BaseException) else ""
                    say(f"{stage} {done}/{len(tasks)}: {labels[number]}{failed}", error=True)
                yield labels[number], result

    def build(self, jobs: dict[str, Job]) -> dict[str, Outcome]:
        outcomes = {label: found for label, job in jobs.items() if (found := earlier_outcome(job))}
        if outcomes:
            say(f"{len(outcomes):,} of {len(self.candidates):,} models are unchanged.", error=True)
        stale = {label: self.ready(job) for label, job in jobs.items() if label not in outcomes}
        for label, result in self.perform("Built", build_model, stale):
            if isinstance(result, BaseException):
                self.errors[label] = describe(result)
            else:
                outcomes[label] = result
        return {label: outcomes[label] for label in jobs if label in outcomes}

    def against_leader(self, jobs: dict[str, Job], standings: ranking.Standings) -> dict[str, Difference]:
        leader, *others = standings.ranks
        matches = {label: Match(jobs[label], jobs[leader], standings.metric) for label in others}
        found = {label: earlier.difference for label, match in matches.items() if (earlier := earlier_test(match))}
        waiting = {
            label: Match(self.ready(match.job), self.ready(match.leader), match.metric)
            for label, match in matches.items()
            if label not in found
        }
        for label, result in self.perform("Compared", compare_with_leader, waiting):
            if isinstance(result, BaseException):
                say(f"Warning: {label} could not be tested against the leader. {describe(result)}", error=True)
            else:
                found[label] = result.difference
        return ranking.corrected({label: found.get(label) for label in others})


def _check(options: BatchOptions) -> None:
    """What would fail for every model fails once, before any work."""
    parsed_gates(options, options.baseline is not None)
    environment_for(options.templates)
    if options.rank_by is not None:
        names = [metric.name for metric in metrics_of(ModelMetric)]
        check_metric(options.rank_by, names, "given to --rank-by")
        if METRICS[split_average(options.rank_by)[0]].better == "neither":
            raise ReportError(
                f"Neither a higher nor a lower {options.rank_by} is better, so it cannot rank. Choose another."
            )


def _sweep_up(folder: Path) -> None:
    """Remove files that a stopped worker had staged and never put in place."""
    for place in (folder, folder / REPORTS_FOLDER, folder / STATE_FOLDER):
        for staged in place.glob(f".*{STAGED_SUFFIX}"):
            staged.unlink(missing_ok=True)


def _prepare(folder: Path, suffixes: Sequence[str], options: BatchOptions) -> list[Path]:
    check_outside([Path(path) for path in (options.truth_file, options.baseline, options.manifest) if path], folder)
    try:
        for place in (REPORTS_FOLDER, STATE_FOLDER):
            (folder / place).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ReportError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from None
    targets = [folder / f"index{suffix}" for suffix in suffixes]
    for target in targets:
        check_target(target, ())
    return targets


def run_batch(paths: Sequence[str], folder: Path, options: BatchOptions) -> Leaderboard:
    _check(options)
    candidates, keys = discover(paths, folder, options), Keys(options)
    no_pango = None
    try:
        if options.pdf:
            pdf.load_weasyprint()
    except pdf.NoPango as error:
        no_pango, options = error, options.model_copy(update={"pdf": False})
    formats = (".json", ".html", *([".pdf"] if options.pdf else []))
    targets = _prepare(folder, (*formats, ".md", ".csv"), options)
    with ExitStack() as cleanup:
        cleanup.callback(_sweep_up, folder)
        run = _Run(candidates, folder.absolute(), options, formats, cleanup)
        jobs = run.jobs(keys, options.positive)
        if options.positive is None and (positive := run.common_positive(list(jobs.values()))) is not None:
            jobs = run.jobs(keys, positive)
        outcomes = run.build(jobs)
        standings = ranking.rank(outcomes, options.rank_by) if outcomes else None
        differences = run.against_leader(jobs, standings) if standings and standings.ranks else {}
    board = leaderboard_of(candidates, jobs, outcomes, run.errors, standings, differences, options)
    renderer = Renderer(board, options.templates)
    save_documents(renderer, targets)
    say(*leaderboard_summary(board), "", f"Wrote {folder / 'index.html'}")
    for warning in dict.fromkeys([*(w for outcome in outcomes.values() for w in outcome.warnings), *renderer.warnings]):
        say(f"Warning: {warning}", error=True)
    for label, reason in run.errors.items():
        say(f"Error: no report for {label}. {reason}", error=True)
    if no_pango:
        raise no_pango
    return board
