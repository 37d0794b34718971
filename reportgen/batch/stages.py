"""The three stages that workers do: settling the positive class, building the reports, and testing against leaders.

Each result is kept in the folder as it arrives, so a run that is stopped resumes.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from reportgen.addresses import Location
from reportgen.batch import long_file
from reportgen.batch.candidates import Candidate, Picks
from reportgen.batch.folder import Folder
from reportgen.batch.jobs import Comparisons, Job, Vote, build_model, compare_with_leader, positive_class
from reportgen.batch.leader_tests import LeaderTest
from reportgen.batch.opening import predictions_of
from reportgen.batch.outcome import Outcome
from reportgen.console import progress_bar, say
from reportgen.errors import ReportError, describe
from reportgen.inputs.locations.located import changed
from reportgen.options import BatchOptions
from reportgen.process import cores
from reportgen.wording import listing
from reportgen.workers import Workers, open_workers

_VOTERS = 5  # models whose positive class decides a data set's
_TESTS_PER_JOB = 25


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
    _workers: Workers | None = None
    _shares: dict[tuple[Location, ...], dict[Picks, long_file.ModelRows]] = field(default_factory=dict)

    def workers(self) -> Workers:
        """Started on first use, which an unchanged batch never has."""
        if self._workers is None:
            count = min(self.options.jobs or cores(), len(self.candidates))
            self._workers = self.cleanup.enter_context(open_workers(self.options.scheduler, count))
        return self._workers

    def _split(self, job: Job) -> dict[Picks, long_file.ModelRows]:
        scratch, sharing = self.folder.scratch / str(len(self._shares)), self._sharing[job.candidate.files]
        scratch.mkdir(parents=True)
        with ExitStack() as cleanup:
            found = predictions_of(job.candidate, self.options, cleanup)
            found.confirm(job.inputs[0])
            return long_file.split(found.source, {picks: scratch / str(n) for n, picks in enumerate(sharing)})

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
            outcome, documents = result
            self.folder.write(documents)
            self.folder.remember(f"report {job.key}", outcome)
            self.outcomes[job.candidate.path] = outcome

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
            size = min(_TESTS_PER_JOB, -(-len(waiting) // len(self.workers().lanes))) if waiting else 1
            groups += [(leader, waiting[start : start + size]) for start in range(0, len(waiting), size)]

        def with_report(job: Job) -> tuple[Job, bytes]:
            return self._ready(job), self.stored(job.candidate.path)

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
