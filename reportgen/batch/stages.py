"""A batch in three stages: the positive class, the reports, and the tests against the leaders.

Each result is kept in the folder as it arrives, so a run that is stopped resumes. A bad file or a dead worker costs
only its own model, and a lost cluster only what was to come.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from reportgen.addresses import Location
from reportgen.batch import ranking
from reportgen.batch.candidates import INDEX, Candidate, ModelRows, Picks, predictions_of, split_by_picks
from reportgen.batch.discovery import check_outside, discover, filled, has_fields
from reportgen.batch.folder import Folder, open_folder
from reportgen.batch.hints import hints
from reportgen.batch.jobs import (
    OTHER_INPUTS,
    Comparisons,
    Job,
    Planner,
    Vote,
    build_model,
    compare_with_leader,
    confirm_inputs,
    documents_of,
    positive_class,
    rendered,
)
from reportgen.batch.mean_ranks import matrix_of
from reportgen.batch.ranking import Contenders, LeaderTest, Outcome, leaderboard_of
from reportgen.console import progress_bar, say
from reportgen.errors import ReportError, describe
from reportgen.pipeline import parsed_gates
from reportgen.process import cores
from reportgen.read.locations import Copies
from reportgen.read.locations.local import changed
from reportgen.render import pdf
from reportgen.render.formats import Renderer
from reportgen.render.templates import environment_for
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.matrix import Matrix
from reportgen.report.report import ReportData
from reportgen.settings import BatchOptions
from reportgen.wording import counted, listing
from reportgen.workers import ClusterLost, Workers, open_workers

_VOTERS = 5  # models whose positive class decides a data set's
_TESTS_PER_JOB = 25
_KEPT_BYTES = 100_000_000  # of small models' rows, from their reports to their tests


@dataclass
class Stages:
    """Models go by their candidates' paths."""

    candidates: Sequence[Candidate]
    folder: Folder
    options: BatchOptions
    cleanup: ExitStack
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    tests: dict[str, LeaderTest] = field(default_factory=dict)
    _rows: dict[str, bytes] = field(default_factory=dict)
    _workers: Workers | None = None
    _shares: dict[tuple[Location, ...], dict[Picks, ModelRows]] = field(default_factory=dict)

    def workers(self) -> Workers:
        """Started on first use, which an unchanged batch never has."""
        if self._workers is None:
            count = min(self.options.jobs or cores(), len(self.candidates))
            self._workers = self.cleanup.enter_context(open_workers(self.options.scheduler, count))
        return self._workers

    def _split(self, job: Job) -> dict[Picks, ModelRows]:
        scratch, sharing = self.folder.scratch / str(len(self._shares)), self._sharing[job.candidate.files]
        scratch.mkdir(parents=True)
        with ExitStack() as cleanup:
            found = predictions_of(job.candidate, self.options, job.copies, cleanup)
            confirm_inputs(job, [found.record("predictions")])
            return split_by_picks(found.source, {picks: scratch / str(n) for n, picks in enumerate(sharing)})

    @cached_property
    def _sharing(self) -> dict[tuple[Location, ...], set[Picks]]:
        sharing: dict[tuple[Location, ...], set[Picks]] = {}
        for each in self.candidates:
            sharing.setdefault(each.files, set()).add(each.picks)
        return sharing

    def _ready(self, job: Job) -> Job:
        """With its own rows, if it shares a file. One that cannot be split is left for the worker to refuse."""
        candidate = job.candidate
        if not candidate.picks:
            return job
        if candidate.files not in self._shares:
            try:
                self._shares[candidate.files] = self._split(job)
            except ReportError:
                self._shares[candidate.files] = {}
        return replace(job, share=self._shares[candidate.files].get(candidate.picks))

    def _perform(
        self, stage: str, function: Callable[[Any], Any], tasks: Iterable[Any], titles: Sequence[str]
    ) -> Iterator[tuple[int, Any]]:
        """Each task's number with its result or failure. Once that is dealt with, a bar or a plain line shows it."""
        with progress_bar() as progress:
            for done, (number, result) in enumerate(self.workers().run(function, tasks) if titles else (), 1):
                yield number, result
                progress(f"{stage} {done} of {len(titles)}", done / len(titles))
                if not sys.stderr.isatty():
                    failed = " failed" if isinstance(result, BaseException) else ""
                    say(f"{stage} {done}/{len(titles)}: {titles[number]}{failed}", error=True)

    def _votes(self, jobs: Sequence[Job]) -> dict[str, Vote]:
        votes = {job.key: vote for job in jobs if (vote := self.folder.recall(f"vote {job.key}", Vote))}
        waiting = [job for job in jobs if job.key not in votes]
        if not waiting:
            return votes
        for number, result in self.workers().run(positive_class, map(self._ready, waiting)):
            if not isinstance(result, BaseException):
                votes[waiting[number].key] = result
                self.folder.remember(f"vote {waiting[number].key}", result)
        return votes

    def positive_classes(self, jobs: Iterable[Job]) -> dict[str | None, str | None]:
        """By data set: what most of its first readable models give."""
        undecided: dict[str | None, list[Job]] = {}
        for job in jobs:
            undecided.setdefault(job.candidate.dataset, []).append(job)
        chosen: dict[str | None, str | None] = {}
        while undecided:
            votes = self._votes([job for own in undecided.values() for job in own[:_VOTERS]])
            for dataset, own in undecided.items():
                if counts := Counter(votes[job.key].positive for job in own[:_VOTERS] if job.key in votes):
                    chosen[dataset] = counts.most_common(1)[0][0]
            undecided = {name: own[_VOTERS:] for name, own in undecided.items() if name not in chosen and own[_VOTERS:]}
        return chosen

    def reuse(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            outcome = self.folder.recall(f"report {job.key}", Outcome)
            if outcome and all(self.folder.digest(name) == digest for name, digest in outcome.digests.items()):
                self.outcomes[job.candidate.path] = outcome

    def build(self, jobs: Sequence[Job]) -> None:
        titles = [job.candidate.title for job in jobs]
        for number, result in self._perform("Built", build_model, map(self._ready, jobs), titles):
            job = jobs[number]
            if isinstance(result, BaseException):
                self.errors[job.candidate.path] = describe(result)
                continue
            outcome, documents, rows = result
            if rows and len(rows) + sum(map(len, self._rows.values())) <= _KEPT_BYTES:
                self._rows[job.candidate.path] = rows
            self._keep(job, outcome, documents)

    def _keep(self, job: Job, outcome: Outcome, documents: dict[str, bytes]) -> None:
        self.folder.write(documents)
        self.folder.remember(f"report {job.key}", outcome)
        self.outcomes[job.candidate.path] = outcome

    def allow_for_picking(self, job: Job, standings: ranking.Standings) -> Outcome:
        """The report of a model that has come to lead, or has ceased to, is judged and written again."""
        path, best_of = job.candidate.path, standings.best_of(job.candidate.label, self.options.best_of)
        if self.outcomes[path].best_of != (best_of or 1):
            report = ranking.as_best_of(ReportData.model_validate_json(self.stored(path)), best_of)
            self._keep(job, *rendered(job, report, ranking.judged_as(self.outcomes[path], report)))
        return self.outcomes[path]

    def stored(self, path: str) -> bytes:
        """A model's JSON report."""
        name = f"{path}.json"
        if self.folder.digest(name) != self.outcomes[path].digests[name]:
            raise changed(str(self.folder.path / name))
        return (self.folder.path / name).read_bytes()

    def recall_tests(self, rankings: Iterable[Sequence[Job]], metric: str) -> None:
        for leader, *others in rankings:
            for job in others:
                if earlier := self.folder.recall(f"test {job.key} {leader.key} {metric}", LeaderTest):
                    self.tests[job.candidate.path] = earlier

    def test_against_leaders(self, rankings: Iterable[Sequence[Job]], metric: str) -> None:
        """Each ranking is one data set's, best first."""
        groups: list[tuple[Job, Sequence[Job]]] = []
        for leader, *others in rankings:
            waiting = [job for job in others if job.candidate.path not in self.tests]
            size = min(_TESTS_PER_JOB, -(-len(waiting) // self.workers().width())) if waiting else 1
            groups += [(leader, waiting[start : start + size]) for start in range(0, len(waiting), size)]

        def with_report(job: Job) -> tuple[Job, bytes]:
            path = job.candidate.path
            return replace(self._ready(job), rows=self._rows.get(path)), self.stored(path)

        tasks = (Comparisons(with_report(leader), list(map(with_report, own)), metric) for leader, own in groups)
        titles = [listing((job.candidate.title for job in own), 3) for _, own in groups]
        for number, found in self._perform("Compared", compare_with_leader, tasks, titles):
            leader, own = groups[number]
            results = [describe(found)] * len(own) if isinstance(found, BaseException) else found
            for job, result in zip(own, results, strict=True):
                if isinstance(result, str):
                    say(f"Warning: {job.candidate.title} could not be tested against the leader. {result}", error=True)
                else:
                    self.tests[job.candidate.path] = result
                    self.folder.remember(f"test {job.key} {leader.key} {metric}", result)


_NOT_REACHED = "The Dask cluster was lost before its turn. Run the batch again."

Datasets = Mapping[str | None, Sequence[Candidate]]  # a plain batch has one, which has no name


def _check(options: BatchOptions) -> None:
    """What would fail for every model fails once, before any work."""
    parsed_gates(options, options.baseline is not None or options.has_baseline_columns)
    environment_for(options.templates)
    ranking.check_rank_by(options)


def _check_other_inputs(candidates: Sequence[Candidate], planner: Planner, output: Path, options: BatchOptions) -> None:
    check_outside([options.manifest], output)
    for role, name in OTHER_INPUTS.items():
        given = getattr(options, name)
        check_outside({filled(given, candidate) for candidate in candidates}, output)
        if isinstance(given, Path) and not has_fields(given):
            planner.other_input(role, given)


def _plan(stages: Stages, planner: Planner) -> dict[str, Job]:
    def jobs_with(positives: Mapping[str | None, str | None]) -> Iterator[tuple[str, Job]]:
        for each in stages.candidates:
            if each.path not in stages.errors:
                try:
                    yield each.path, planner.job(each, positives.get(each.dataset, stages.options.positive))
                except ReportError as error:
                    stages.errors[each.path] = str(error)

    stages.errors |= {each.path: each.error for each in stages.candidates if each.error}
    jobs = dict(jobs_with({}))
    if stages.options.positive is None:
        jobs = dict(jobs_with(stages.positive_classes(jobs.values())))
    return jobs


def _reports(stages: Stages) -> set[str]:
    return {name for outcome in stages.outcomes.values() for name in outcome.digests}


def _build(stages: Stages, jobs: Mapping[str, Job], indexes: set[str]) -> ClusterLost | None:
    """What is out of date goes first, so that a run stopped at any moment leaves no two batches mixed."""
    stages.reuse(jobs.values())
    if stages.outcomes:
        say(f"{len(stages.outcomes):,} of {len(stages.candidates):,} models are unchanged.", error=True)
    waiting = [job for path, job in jobs.items() if path not in stages.outcomes]
    if waiting:
        stages.workers()  # first, since a wrong address must not cost the earlier reports
    if waiting or not stages.folder.holds_only(_reports(stages) | indexes):
        removed = stages.folder.keep_only(_reports(stages))
        returning = indexes | {path + suffix for path, job in jobs.items() for suffix in job.formats}
        if gone := [name for name in removed if name not in returning]:
            say(f"Removed {counted(len(gone), 'document')} of an earlier run: {listing(gone, 3)}.", error=True)
    try:
        stages.build(waiting)
    except ClusterLost as lost:
        return lost
    return None


def _contenders(stages: Stages, candidates: Sequence[Candidate]) -> Contenders:
    paths = {each.label: each.path for each in candidates}

    def entry(each: Candidate) -> Entry:
        stated = {name: getattr(each, name) for name in ("label", "parameters", "training_time", "prediction_time")}
        if each.path in stages.outcomes:
            return Entry(**stated, report=each.report)
        return Entry(**stated, error=stages.errors.get(each.path, _NOT_REACHED))

    return Contenders(
        entries=list(map(entry, candidates)),
        outcomes={label: stages.outcomes[path] for label, path in paths.items() if path in stages.outcomes},
        report_of=lambda label: ReportData.model_validate_json(stages.stored(paths[label])),
    )


def _rank(
    stages: Stages, jobs: Mapping[str, Job], datasets: Datasets, lost: ClusterLost | None
) -> tuple[ranking.Criterion, dict[str | None, Contenders], ClusterLost | None]:
    contenders = {name: _contenders(stages, own) for name, own in datasets.items()}
    criterion = ranking.criterion_for([each.outcomes for each in contenders.values()], stages.options.rank_by)
    rankings: dict[str | None, list[Job]] = {}
    for name, each in contenders.items():
        if not each.outcomes:
            continue
        each.standings = ranking.rank(each.outcomes, criterion)
        paths = {candidate.label: candidate.path for candidate in datasets[name]}
        each.outcomes = {label: stages.allow_for_picking(jobs[paths[label]], each.standings) for label in each.outcomes}
        if each.standings.ranks:
            rankings[name] = [jobs[paths[label]] for label in each.standings.ranks]
    stages.recall_tests(rankings.values(), criterion.metric)
    try:
        if lost is None:
            stages.test_against_leaders(rankings.values(), criterion.metric)
    except ClusterLost as error:
        lost = error
    for name, (_, *others) in rankings.items():
        tests = {job.candidate.label: stages.tests.get(job.candidate.path) for job in others}
        contenders[name].differences = {label: test.difference if test else None for label, test in tests.items()}
    return criterion, contenders, lost


def _write_index(index: Leaderboard | Matrix, home: str, formats: Sequence[str], stages: Stages) -> Renderer:
    renderer = Renderer(index, stages.options.templates)
    stages.folder.write(documents_of(renderer, home + INDEX, formats))
    return renderer


def _tidy(folder: Folder, current: set[str]) -> list[str]:
    """Warnings about what could not be tidied."""
    folder.keep_only(current)
    folder.forget_the_rest(current)
    if strays := folder.strays(current):
        return [
            f"{folder.path} also holds {listing(strays, 3)}, which may be out of date. "
            "A batch removes only what it wrote and nobody has changed."
        ]
    return []


def _run(
    paths: Sequence[str], stages: Stages, planner: Planner, formats: Sequence[str], notes: list[str]
) -> Leaderboard | Matrix:
    options, candidates, folder = stages.options, stages.candidates, stages.folder
    datasets: dict[str | None, list[Candidate]] = {}
    for each in candidates:
        datasets.setdefault(each.dataset, []).append(each)
    index_formats = (*formats, ".md", ".csv")
    indexes = {home + INDEX + suffix for home in {"", *(each.home for each in candidates)} for suffix in index_formats}
    folder.check_free([*sorted(indexes), *(each.path + suffix for each in candidates for suffix in formats)])

    jobs = _plan(stages, planner)
    criterion, contenders, lost = _rank(stages, jobs, datasets, _build(stages, jobs, indexes))
    notes += hints(paths, candidates, stages.outcomes, options)
    if lost:
        notes.insert(0, "The Dask cluster was lost before the batch ended, so this index holds only what was done.")

    index: Leaderboard | Matrix
    boards = {name: leaderboard_of(each, options, dataset=name) for name, each in contenders.items() if name}
    renderers = [_write_index(board, datasets[name][0].home, index_formats, stages) for name, board in boards.items()]
    if boards:
        index = matrix_of(candidates, boards, criterion, options, notes)
    else:
        index = leaderboard_of(contenders[None], options, notes)
    renderers.append(_write_index(index, "", index_formats, stages))

    say(*renderers[-1].document.summary(), "", f"Wrote {folder.path / 'index.html'}")
    warnings = [message for outcome in stages.outcomes.values() for message in outcome.warnings]
    warnings += [message for renderer in renderers for message in renderer.warnings]
    for warning in dict.fromkeys(warnings + _tidy(folder, _reports(stages) | indexes)):
        say(f"Warning: {warning}", error=True)
    for each in candidates:
        if each.path in stages.errors:
            say(f"Error: no report for {each.title}. {stages.errors[each.path]}", error=True)
    if lost:
        raise ReportError(
            f"{lost} {len(stages.outcomes):,} of {len(candidates):,} reports are done, and will be reused."
        )
    return index


def run_batch(paths: Sequence[str], output: Path, options: BatchOptions) -> Leaderboard | Matrix:
    _check(options)
    no_pango = None
    try:
        if options.pdf:
            pdf.load_weasyprint()
    except pdf.NoPango as error:
        no_pango, options = error, options.having(pdf=False)
    formats = (".json", ".html", *([".pdf"] if options.pdf else []))
    notes: list[str] = []
    with ExitStack() as cleanup:
        copies = Copies(cleanup.enter_context(ExitStack()))
        candidates = discover(paths, output, options, notes, copies)
        planner = Planner(options, formats, copies)
        _check_other_inputs(candidates, planner, output, options)
        folder = cleanup.enter_context(open_folder(output))
        index = _run(paths, Stages(candidates, folder, options, cleanup), planner, formats, notes)
    if no_pango:
        raise no_pango
    return index
