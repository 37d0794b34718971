"""Step 2, continued: the analyses that are asked for by name. Each needs every row at once."""

from reportgen.errors import ReportError
from reportgen.options import Options, flag
from reportgen.predictions import Model
from reportgen.report.records import Results
from reportgen.stats.analyses.bands import with_bands
from reportgen.stats.impact.results import with_adverse_impact
from reportgen.stats.scan.results import with_weak_groups


def needs_every_row(options: Options) -> bool:
    analyses = (options.bands, options.grade, options.time, options.protected, options.scan)
    return any((options.cluster, options.repeat, *analyses))


def check_without_truth(options: Options, has_baseline: bool, has_reference: bool) -> None:
    """With --truth none, adverse impact is all that can be measured."""
    goals = ("min_recall", "min_precision", "max_fpr", "cost_fp", "prevalence")
    given = {name: getattr(options, name) is not None for name in goals} | {
        "baseline": has_baseline,
        "reference": has_reference or bool(options.reference_where),
        "bands": bool(options.bands),
        "net_benefit": bool(options.net_benefit),
    }
    if names := [name for name, is_given in given.items() if is_given]:
        raise ReportError(f"{flag(names[0])} needs the truth, so it cannot be used with --truth none. Drop one.")
    if isinstance(options.threshold, str):
        raise ReportError("With --truth none, --threshold must be a number: the cut behind your decisions.")


def validated(results: Results, model: Model, options: Options, reference: Model | None = None) -> Results:
    """The results, with what each of those analyses adds."""
    if options.protected:
        results = with_adverse_impact(results, model, options)
    if options.scan:
        results = with_weak_groups(results, model, options)
    return with_bands(results, model, options, reference)
