"""Recomputing a stored report from its predictions: what differs, what was rechecked, and what was not."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from reportgen.addresses import Location
from reportgen.analyses.mistakes import Pictures
from reportgen.analyses.study import Inputs, Role, table_name
from reportgen.errors import ReportError
from reportgen.functions import OwnFunction
from reportgen.read.locations import records_within_reach
from reportgen.records import InputFile
from reportgen.report.report import ReportData
from reportgen.report.stored import blaming_stored, load_report
from reportgen.settings import Options, resolve
from reportgen.stats.metrics import METRICS
from reportgen.verify.differences import differences
from reportgen.verify.earlier_reports import compare_earlier
from reportgen.verify.page_one import check_page_one
from reportgen.verify.releases import release_of
from reportgen.verify.replay import rebuild
from reportgen.verify.verification import NOT_RECOMPUTED, Verification
from reportgen.version import __version__
from reportgen.wording import listing, printable, quote

_FLAGS: dict[Role, str] = {"truth": "--truth-file", "baseline": "--baseline", "reference": "--reference"}


def _check_files_given(report: ReportData, paths: Mapping[Role, Location | None]) -> None:
    recorded: dict[str, str] = {file.role: file.name for file in report.provenance.inputs}
    twins = (report.provenance.options.get(f"baseline_{name}") for name in ("score", "predicted", "threshold"))
    in_same_file = any(given not in (None, []) for given in twins)
    if report.comparison and not in_same_file:
        recorded.setdefault("baseline", report.comparison.baseline)
    for role, flag in _FLAGS.items():
        name = recorded.get(role) or report.provenance.options.get(flag[2:].replace("-", "_"))
        if name and paths[role] is None:
            raise ReportError(f"The report was also built from {printable(str(name))}. Give it with {flag}.")
        if not name and paths[role] is not None:
            raise ReportError(f"The report was built without {flag}. Drop it.")


def _functions_given(report: ReportData, metric: Sequence[str]) -> tuple[list[OwnFunction], list[str]]:
    """In the report's order; and the names of its own metrics that have none."""
    given = {each.name: each for each in resolve(Options, {"metric": metric}).metric}
    # Calling a built-in metric one's own does not spare it the check.
    names = [name for name in report.own_metrics if name not in METRICS]
    if others := [name for name in given if name not in names]:
        raise ReportError(f"The report was built without the metric {quote(others[0])}. Drop it.")
    return [given[name] for name in names if name in given], [name for name in names if name not in given]


def _came_from_memory(report: ReportData, role: Role, stored: InputFile | None) -> bool:
    if stored is not None:
        return stored == InputFile(role=role, name=table_name(role))
    against_a_report = role == "baseline" and report.comparison is not None and not report.comparison.paired
    return against_a_report and not report.provenance.options.get("baseline")


def _check_digests(report: ReportData, files: list[InputFile], outcome: Verification) -> None:
    recorded, checked = {file.role: file for file in report.provenance.inputs}, []
    for file in files:
        stored = recorded.get(file.role)
        if _came_from_memory(report, file.role, stored):
            outcome.not_rechecked.append(f"the SHA-256 of the {file.role}: it was given in Python, and so has none")
            continue
        checked.append(f"the {file.role}")
        digest = stored and stored.sha256
        if digest != file.sha256:
            outcome.differences.append(
                f"SHA-256 of the {file.role}: the report has {digest or 'none'}, the file has {file.sha256}"
            )
        elif stored and stored.size != file.size:
            outcome.differences.append(
                f"Size of the {file.role}: the report has {stored.size}, the file has {file.size}"
            )
    if checked:
        outcome.rechecked.append(f"the SHA-256 of {listing(checked)}")


def _renamed(report: ReportData, today: ReportData) -> dict[str, str]:
    names = {file.role: file.name for file in report.provenance.inputs}
    return {file.name: names[file.role] for file in today.provenance.inputs if file.role in names}


def _compare_everything(report: ReportData, today: ReportData, outcome: Verification) -> None:
    stored, fresh = (each.model_dump(mode="json", exclude=NOT_RECOMPUTED) for each in (report, today))
    outcome.differences += map(str, differences(stored, fresh, _renamed(report, today)))
    outcome.rechecked.append(f"every {'other ' * outcome.is_partial}count, figure, interval, p-value and curve")
    outcome.rechecked.append("the findings, the gates and the verdict, word for word")
    version = report.provenance.versions.get("reportgen")
    if version != __version__:
        outcome.remarks.append(
            f"The report names reportgen {quote(version or '')}, and is not in the form of an earlier release, so it "
            f"was held to {__version__}. If a later version made it, upgrade."
        )


def verify(
    stored: Path,
    predictions: Location,
    truth: Location | None,
    baseline: Location | None,
    reference: Location | None = None,
    metric: Sequence[str] = (),
) -> Verification:
    report = load_report(stored, ReportData)
    paths: dict[Role, Location | None] = {
        "predictions": predictions,
        "truth": truth,
        "baseline": baseline,
        "reference": reference,
    }
    _check_files_given(report, paths)
    release, outcome = release_of(report), Verification()
    functions, absent = _functions_given(report, metric)
    if absent:
        outcome.is_partial = True
        outcome.not_rechecked.append(
            f"the figures of {listing(absent)}, from the author's own code; gates take them as stored. If you trust "
            "that code, give it with --metric FILE.py:NAME"
        )
    inputs = Inputs(
        predictions,
        truth,
        baseline,
        baseline_name=report.comparison.baseline if report.comparison else None,
        reference=reference,
        reference_name=report.reference.label if report.reference else None,
        pictures=report.pictures or Pictures(),
    )
    try:
        today = rebuild(report, inputs, release, functions, absent)
    except ReportError as error:
        _check_digests(report, records_within_reach(paths), outcome)
        if not outcome.differences:
            raise
        outcome.not_rechecked.append(f"any figure, since none can be recomputed: {error}".removesuffix("."))
        return outcome

    outcome.today = today.report
    _check_digests(report, today.report.provenance.inputs, outcome)
    with blaming_stored(stored):
        if release is None:
            _compare_everything(report, today.report, outcome)
        else:
            compare_earlier(report, today.report, release, today.options, _renamed(report, today.report), outcome)
        check_page_one(stored, report, outcome)
    if today.caution:
        outcome.remarks.append(today.caution)
    if report.pictures:
        outcome.not_rechecked.append("the pictures: only the files on the command line are read")
    outcome.not_rechecked.append("who made the report and when, the model card, and which options were chosen")
    return outcome
