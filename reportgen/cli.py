"""The command line. Heavy imports wait until a command needs them."""

import io
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import click

from reportgen.addresses import Location, location_of, shown
from reportgen.console import answer, progress_bar, say
from reportgen.errors import EndsInCommand, ReportError, ReportWarning, describe
from reportgen.flags import CommandWithFlags, beyond_reading, given
from reportgen.process import Interrupted, ignore_signals, stop_on_signals, tune_process
from reportgen.version import __version__

GATE_FAILED, NO_REPORT = 1, 2
_FORMATS = "The extension picks the format: .html .pdf .json .md .csv .xml. Repeatable."
# What most people need. `--help` shows these, and `--help-all` the rest.
_OF_COLUMNS = ("truth", "predicted", "score", "positive", "threshold")
_OF_QUESTIONS = ("slice", "time", "show", "cluster", "baseline", "gate", "fail_on")
_OF_BATCHES = ("rank_by", "model_column", "manifest", "pdf", "jobs")

PATH = click.Path(path_type=Path)
config_option = click.option("--config", type=PATH, metavar="FILE", help="TOML file of options. Flags win.")
outputs_option = click.option("-o", "--output", type=PATH, multiple=True, metavar="PATH", help=_FORMATS)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which they are declared, not the alphabet's."""
        return list(self.commands)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    no_args_is_help=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.option("--version", is_flag=True, help="Show the version.")
@click.pass_context
def app(context: click.Context, version: bool) -> None:
    """Honest evaluation reports from a model's predictions.

    Exit status: 0 done; 1 a gate failed or verify found a difference; 2 no report could be made.
    """
    if version:
        say(f"reportgen {__version__}")
    elif context.invoked_subcommand is None:
        context.fail("Missing command.")


@app.command(cls=CommandWithFlags, flags_of="Options", main=(*_OF_COLUMNS, *_OF_QUESTIONS))
@click.argument("file", type=location_of)
@outputs_option
@config_option
def build(file: Location, config: Path | None, **flags: Any) -> None:
    """Write one model's report.

    FILE holds the predictions: a file, a folder of parts, a quoted glob, an address such as s3://bucket/key, or - for
    standard input. Its columns are detected, so a first report needs no option.

    \b
    Examples:
      reportgen build predictions.csv
      reportgen build new.csv --baseline old.csv --gate 'recall >= 0.8' -o r.pdf
    """
    from reportgen.render.formats import worker_for
    from reportgen.settings import Options, resolve

    options = resolve(Options, given(flags), config)
    with worker_for([target.suffix.lower() for target in options.output] or [".html"]) as worker:
        from reportgen.api import report_on, save_report
        from reportgen.read.locations import stem

        if not options.output:
            options = options.having(output=(Path(f"{stem(file)}.report.html"),))
        try:
            with progress_bar() as progress:
                report = report_on(file, options, {}, config, progress)
        except EndsInCommand as refusal:
            if refusal.file != shown(file):
                raise
            raise ReportError(" ".join([str(refusal), *beyond_reading(flags | {"config": config})])) from None
        say(*str(report).split("\n"))
        save_report(report, options.output, options.templates, worker)
    say("", f"Wrote {', '.join(str(target) for target in (*options.output, options.rows) if target)}")
    sys.exit(0 if report.passed else GATE_FAILED)


@app.command(cls=CommandWithFlags, flags_of="Options", only="reading", main=(*_OF_COLUMNS, "truth_file", "where"))
@click.argument("file", type=location_of)
@config_option
def inspect(file: Location, config: Path | None, **flags: Any) -> None:
    """Show each column's role and the reason, and the build command that spells them out."""
    from reportgen.read.inspection import inspect_file
    from reportgen.settings import Options, resolve

    with progress_bar() as progress:
        inspection = inspect_file(file, resolve(Options, given(flags), config).for_reading(), progress)
    answer(*inspection.lines)
    if inspection.refusal:
        raise inspection.refusal


@app.command(cls=CommandWithFlags, flags_of="BatchOptions", main=(*_OF_BATCHES, *_OF_COLUMNS, "slice", "gate"))
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("-o", "--output", type=PATH, metavar="DIR", help="Folder to write.")
@config_option
def batch(paths: tuple[str, ...], config: Path | None, **flags: Any) -> None:
    """Write a report for each of many models, and one leaderboard.

    Each PATH is a file, a folder, a glob, a pattern such as 'runs/{model}/{dataset}.csv', or mlflow:EXPERIMENT.

    \b
    Example:
      reportgen batch models/ -o site --rank-by roc_auc
    """
    from reportgen.batch.stages import run_batch
    from reportgen.settings import BatchOptions, resolve

    options = resolve(BatchOptions, given(flags), config)
    if len(options.output) != 1:
        raise ReportError("A batch writes one folder. Name it with -o DIR.")
    board = run_batch(list(paths), options.output[0], options)
    if not board.is_complete:
        sys.exit(NO_REPORT)
    sys.exit(0 if board.passed else GATE_FAILED)


@app.command(cls=CommandWithFlags, flags_of="Options", only=("title", "templates", "paper"))
@click.argument("stored", type=PATH, nargs=-1, required=True, metavar="REPORT...")
@click.option("-o", "--output", type=PATH, multiple=True, metavar="PATH", help=_FORMATS.replace(" .xml", ""))
@config_option
def history(stored: tuple[Path, ...], output: tuple[Path, ...], config: Path | None, **flags: Any) -> None:
    """Write a timeline of releases, each against the one before.

    Each REPORT is a JSON or PDF report. The predictions are not needed.
    """
    from reportgen.history import write_history
    from reportgen.settings import Options, resolve

    targets = output or (Path("history.html"),)
    summary = write_history(stored, targets, resolve(Options, given(flags), config))
    say(*summary.split("\n"), "", f"Wrote {', '.join(map(str, targets))}")


@app.command(cls=CommandWithFlags, flags_of="Options", only=("templates", "paper"))
@click.argument("stored", type=PATH, metavar="REPORT")
@outputs_option
@config_option
def render(stored: Path, output: tuple[Path, ...], config: Path | None, **flags: Any) -> None:
    """Write a stored report again, in any format.

    REPORT is a JSON or PDF report. The predictions are not needed.
    """
    from reportgen.api import Report, check_outputs
    from reportgen.settings import Options, resolve

    options = resolve(Options, given(flags), config)
    targets = output or (Path(f"{stored.stem.removesuffix('.report')}.report.html"),)
    check_outputs(targets, [stored])
    paper = options.paper if "paper" in options.model_fields_set else None
    Report.load(stored).save(*targets, templates=options.templates, paper=paper)
    say(f"Wrote {', '.join(map(str, targets))}")


@app.command()
@click.argument("stored", type=PATH, metavar="REPORT")
@click.argument("file", type=location_of)
@click.option("--truth-file", type=location_of, metavar="FILE", help="If the report used one.")
@click.option("--baseline", type=location_of, metavar="FILE", help="If the report used one.")
@click.option("--reference", type=location_of, metavar="FILE", help="If the report used one.")
@click.option("--metric", multiple=True, metavar="FILE.py:NAME", help="To recheck a metric of one's own. Repeatable.")
def verify(
    stored: Path,
    file: Location,
    truth_file: Location | None,
    baseline: Location | None,
    reference: Location | None,
    metric: tuple[str, ...],
) -> None:
    """Recompute a report from the predictions, and say what differs.

    REPORT is a PDF or JSON report, and FILE the predictions that it claims to describe.
    """
    from reportgen.verify import verify as recompute

    outcome = recompute(stored, file, truth_file, baseline, reference, metric)
    say(*outcome.lines(stored, shown(file)))
    sys.exit(GATE_FAILED if outcome.differences else 0)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a report."""
    from reportgen.report.stored import json_schema

    answer(*json_schema().splitlines())


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    tune_process()
    stop_on_signals(NO_REPORT)
    warnings.simplefilter("always", ReportWarning)
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}", error=True)
    try:
        # A quoted glob is one input, on Windows too.
        app(prog_name="reportgen", windows_expand_args=False)
    except Interrupted:
        ignore_signals()
        say("Interrupted. The files that were already written are whole.", error=True)
        sys.exit(NO_REPORT)
    except Exception as error:
        if os.environ.get("REPORTGEN_DEBUG"):
            sys.excepthook(*sys.exc_info())
        say(f"Error: {describe(error)}", error=True)
        sys.exit(NO_REPORT)
