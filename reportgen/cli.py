"""The command line. Heavy imports wait until a command needs them."""

import inspect
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from reportgen.console import progress_bar, say
from reportgen.errors import ReportError, ReportWarning, describe
from reportgen.process import tune_process
from reportgen.version import __version__
from reportgen.wording import counted

GATE_FAILED, NO_REPORT = 1, 2
_LISTED_DIFFERENCES = 20
_FORMATS = "The extension picks the format: .html .pdf .json .md .csv .xml. Repeatable."

Config = Annotated[Path | None, typer.Option(metavar="FILE", help="TOML file of options. Flags win.")]
Outputs = Annotated[list[Path] | None, typer.Option("-o", "--output", metavar="PATH", help=_FORMATS)]


def _flags(command: Any) -> Iterator[inspect.Parameter]:
    """A flag for each of a command's options. Values arrive as text, and are checked with the settings file's."""
    from reportgen.options import BatchOptions, Options, flag

    fields = (BatchOptions if command is batch else Options).model_fields
    names = ("templates", "paper") if command is render else [name for name in fields if fields[name].description]
    for name in names:
        field, spelt, text = fields[name], flag(name), fields[name].description
        annotation: Any = str | None
        if field.annotation is bool:
            annotation, spelt = bool | None, f"{spelt}/--no-{spelt[2:]}"
        elif get_origin(field.annotation) is tuple and name != "classes":
            annotation, text = list[str] | None, f"{text} Repeatable."
        declared = typer.Option(None, spelt, metavar=field.title or None, help=text, show_default=False)
        yield inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=declared, annotation=annotation)


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value not in (None, [], ())}


def _show_version() -> None:
    say(f"reportgen {__version__}")


def _root(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    if version:
        _show_version()


def build(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Predictions: a file, a folder of parts, or - for standard input.")
    ],
    output: Outputs = None,
    config: Config = None,
    **flags: Any,
) -> None:
    """Write one model's report."""
    from reportgen.api import evaluate
    from reportgen.inputs.formats.files import stem
    from reportgen.options import Options, resolve

    options = resolve(Options, _given({"output": output, **flags}), config)
    if not options.output:
        options = options.model_copy(update={"output": (Path(f"{stem(file)}.report.html"),)})
    with progress_bar() as progress:
        report = evaluate(file, options, {}, config, progress)
    say(*str(report).split("\n"))
    report.save(*options.output)
    say("", f"Wrote {', '.join(map(str, options.output))}")
    raise typer.Exit(0 if report.passed else GATE_FAILED)


def batch(
    paths: Annotated[list[str] | None, typer.Argument(metavar="PATH...", help="Files, folders or globs.")] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="DIR", help="Folder to write.")] = None,
    config: Config = None,
    **flags: Any,
) -> None:
    """Write a report for each of many models, and one leaderboard."""
    from reportgen.batch.running import run_batch
    from reportgen.options import BatchOptions, resolve

    options = resolve(BatchOptions, _given({"output": output, **flags}), config)
    if len(options.output) != 1:
        raise ReportError("A batch writes one folder. Name it with -o DIR.")
    board = run_batch(paths or [], options.output[0], options)
    if any(entry.error for entry in board.models):
        raise typer.Exit(NO_REPORT)
    raise typer.Exit(0 if all(gate.passed for entry in board.models for gate in entry.gates) else GATE_FAILED)


def render(
    stored: Annotated[Path, typer.Argument(metavar="REPORT", help="A JSON report, or a PDF report.")],
    output: Outputs = None,
    config: Config = None,
    **flags: Any,
) -> None:
    """Write a stored report again in any format, without the predictions."""
    from reportgen.api import Report, check_outputs
    from reportgen.options import Options, resolve

    options = resolve(Options, _given(flags), config)
    targets = output or [Path(f"{stored.stem.removesuffix('.report')}.report.html")]
    check_outputs(targets, [stored])
    paper = options.paper if "paper" in options.model_fields_set else None
    Report.load(stored).save(*targets, templates=options.templates, paper=paper)
    say(f"Wrote {', '.join(map(str, targets))}")


def verify(
    stored: Annotated[Path, typer.Argument(metavar="REPORT", help="A PDF or JSON report.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The predictions that it claims to describe.")],
    truth_file: Annotated[Path | None, typer.Option(metavar="FILE", help="If the report used one.")] = None,
    baseline: Annotated[Path | None, typer.Option(metavar="FILE", help="If the report used one.")] = None,
) -> None:
    """Recompute a report from the predictions, and say what differs."""
    from reportgen.api import Report
    from reportgen.verify import differences

    found = differences(Report.load(stored), file, truth_file, baseline)
    if not found:
        say(f"Verified: the figures stored in {stored} follow from {file}.")
        return
    say(f"{stored} does not match {file}: {counted(len(found), 'difference')}.")
    say(*(f"  {difference}" for difference in found[:_LISTED_DIFFERENCES]))
    if len(found) > _LISTED_DIFFERENCES:
        say(f"  and {len(found) - _LISTED_DIFFERENCES:,} more")
    raise typer.Exit(GATE_FAILED)


def schema() -> None:
    """Print the JSON Schema of a report."""
    from reportgen.report.stored import json_schema

    print(json_schema(), end="")


def _app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        help="Honest evaluation reports from a classifier's predictions.\n\n"
        "Exit status: 0 done; 1 a gate failed or verify found a difference; 2 no report could be made.",
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    commands: tuple[Any, ...] = (build, batch, render, verify, schema)
    for command in commands:
        parameters = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        # Importing the options would double the time of --help, so only a command that is named gets its flags.
        if command.__name__ in sys.argv and command in (build, batch, render):
            parameters += _flags(command)
        command.__signature__ = inspect.Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command()(command)
    return app


class _Interrupted(BaseException):
    """In place of KeyboardInterrupt, to which Typer gives an exit status of its own."""


def _interrupt(*_: object) -> None:
    raise _Interrupted


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if sys.argv[1:] == ["--version"]:  # Typer imports pydantic to parse even this
        _show_version()
        return
    tune_process()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _interrupt)
    warnings.simplefilter("always", ReportWarning)
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}", error=True)
    try:
        _app()(prog_name="reportgen")
    except _Interrupted:
        say("Interrupted. The files that were already written are whole.", error=True)
        sys.exit(NO_REPORT)
    except Exception as error:
        if os.environ.get("REPORTGEN_DEBUG"):
            sys.excepthook(*sys.exc_info())
        say(f"Error: {describe(error)}", error=True)
        sys.exit(NO_REPORT)
