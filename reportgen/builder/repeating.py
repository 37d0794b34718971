"""The options that have no meaning for the runs of a recipe."""

from reportgen.errors import ReportError
from reportgen.options import OPERATING_POINTS, Options, flag
from reportgen.wording import typed

# These judge the one model that is to be used, and a mean over runs would hide what it does.
_OF_ONE_MODEL = ("bands", "grade", "reference", "reference_where", "time", "protected", "scan")


def check_repeats(options: Options) -> None:
    if options.repeat is None:
        return
    refused = [flag(name) for name in _OF_ONE_MODEL if getattr(options, name)]
    if options.threshold in OPERATING_POINTS:
        refused.append(f"--threshold {options.threshold}")
    if refused:
        one_run = "that run's file" if options.repeat == "file" else typed("--where", f"{options.repeat}=RUN")
        raise ReportError(
            f"{refused[0]} is for one fitted model, and --repeat evaluates a recipe. Drop one of them: for the run "
            f"that you will use, give {one_run} in place of --repeat."
        )
