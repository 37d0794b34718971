"""Step 2, continued: the analyses that are asked for by name. Each needs every row at once."""

from reportgen.options import Options
from reportgen.predictions import Model
from reportgen.report.records import Results
from reportgen.stats.analyses.bands import with_bands


def needs_every_row(options: Options) -> bool:
    analyses = (options.bands, options.grade, options.time, options.protected, options.scan)
    return any((options.cluster, options.repeat, *analyses))


def validated(results: Results, model: Model, options: Options, reference: Model | None = None) -> Results:
    """The results, with what each of those analyses adds."""
    return with_bands(results, model, options, reference)
