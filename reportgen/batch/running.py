"""Running a batch. A bad file or a dead worker costs only its own model, and a lost cluster only what was to come."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from reportgen.batch import ranking
from reportgen.batch.candidates import INDEX, Candidate
from reportgen.batch.discovery import discover
from reportgen.batch.files import check_outside
from reportgen.batch.folder import Folder, open_folder
from reportgen.batch.hints import hints
from reportgen.batch.index import Contenders, leaderboard_of
from reportgen.batch.jobs import Job, documents_of
from reportgen.batch.matrix import matrix_of
from reportgen.batch.patterns import filled, has_fields
from reportgen.batch.planning import OTHER_INPUTS, Planner
from reportgen.batch.stages import Stages
from reportgen.builder.judging import parsed_gates
from reportgen.console import say
from reportgen.errors import ReportError
from reportgen.options import BatchOptions
from reportgen.render import matrix as _matrix_document  # noqa: F401  (importing registers it)
from reportgen.render import pdf
from reportgen.render.formats import Renderer
from reportgen.render.templating import environment_for
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.matrix import Matrix
from reportgen.report.records import ReportData
from reportgen.wording import counted, listing
from reportgen.workers import ClusterLost

_NOT_REACHED = "The Dask cluster was lost before its turn. Run the batch again."

Datasets = Mapping[str | None, Sequence[Candidate]]  # a plain batch has one, which has no name


def _check(options: BatchOptions) -> None:
    """What would fail for every model fails once, before any work."""
    parsed_gates(options, options.baseline is not None or options.has_baseline_columns)
    environment_for(options.templates)
    ranking.check_rank_by(options.rank_by)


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
        each.standings = ranking.rank(each.outcomes, criterion) if each.outcomes else None
        paths = {candidate.label: candidate.path for candidate in datasets[name]}
        if each.standings and each.standings.ranks:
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
    notes: list[str] = []
    candidates = discover(paths, output, options, notes)
    no_pango = None
    try:
        if options.pdf:
            pdf.load_weasyprint()
    except pdf.NoPango as error:
        no_pango, options = error, options.model_copy(update={"pdf": False})
    formats = (".json", ".html", *([".pdf"] if options.pdf else []))
    planner = Planner(options, formats)
    _check_other_inputs(candidates, planner, output, options)
    with open_folder(output) as folder, ExitStack() as cleanup:
        index = _run(paths, Stages(candidates, folder, options, cleanup), planner, formats, notes)
    if no_pango:
        raise no_pango
    return index
