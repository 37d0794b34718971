"""Recomputing a stored report from its predictions: what differs, what was rechecked, and what was not."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from reportgen.addresses import Location
from reportgen.builder import build_report
from reportgen.builder.opening import Inputs, Role, table_name
from reportgen.errors import ReportError
from reportgen.inputs.locations import records_within_reach
from reportgen.options import PATH_OPTIONS, Options, resolve
from reportgen.report.records import InputFile, Reading, ReportData
from reportgen.report.stored import blaming_stored, load_report
from reportgen.verify.across_versions import compare_across_versions
from reportgen.verify.page_one import check_page_one
from reportgen.verify.releases import Release, release_of
from reportgen.verify.trees import TreeComparison, figures_of
from reportgen.verify.verification import Verification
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


def _options(report: ReportData, release: Release | None, reading: Reading) -> Options:
    """Only the files on the command line are read, whatever the report names."""
    not_replayed = (*PATH_OPTIONS, "scheduler", "card")
    recorded = {name: value for name, value in report.provenance.options.items() if name not in not_replayed}
    return resolve(Options, release.settings_for(reading, recorded) if release else recorded)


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


def _compare_everything(report: ReportData, fresh: ReportData, outcome: Verification) -> None:
    names = {file.role: file.name for file in report.provenance.inputs}
    renamed = {file.name: names[file.role] for file in fresh.provenance.inputs if file.role in names}
    outcome.differences += TreeComparison(renamed).changes(figures_of(report), figures_of(fresh), ())
    outcome.rechecked.append("every count, figure, interval, p-value and curve")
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
    options, comparison = _options(report, release, report.reading), report.comparison
    inputs = Inputs(predictions, truth, baseline, comparison.baseline if comparison else None, reference=reference)
    if release and comparison and comparison.reading:
        inputs = replace(inputs, baseline_options=_options(report, release, comparison.reading).for_reading())
    try:
        outcome.today = build_report(inputs, options).report
    except ReportError as error:
        _check_digests(report, records_within_reach(paths), outcome)
        if not outcome.differences:
            raise
        outcome.not_rechecked.append(f"any figure, since none can be recomputed: {error}".removesuffix("."))
        return outcome

    _check_digests(report, outcome.today.provenance.inputs, outcome)
    with blaming_stored(stored):
        if release is None:
            _compare_everything(report, outcome.today, outcome)
        else:
            compare_across_versions(report, outcome.today, release, options, outcome)
        check_page_one(stored, report, outcome)
    outcome.not_rechecked.append("who made the report and when, the model card, and which options were chosen")
    return outcome
