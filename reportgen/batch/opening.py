"""A candidate's predictions, which may be one table or a file for each training run."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePosixPath

from reportgen.batch.candidates import Candidate
from reportgen.batch.files import steps_of
from reportgen.inputs.formats.files import Input, open_input
from reportgen.inputs.locations import Located, locate
from reportgen.options import ReadingOptions
from reportgen.wording import printable


def _together(candidate: Candidate, cleanup: ExitStack) -> Located:
    """The runs' files as the parts of one table, just as a glob that matched them would give."""
    paths = [PurePosixPath(steps_of(location).as_posix()) for location in candidate.runs]
    folder = PurePosixPath(*os.path.commonprefix([path.parent.parts for path in paths]))  # noqa: RUF071  (whole steps)
    files = []
    for location, path in zip(candidate.runs, paths, strict=True):
        run = locate(location, cleanup)
        for file in run.files:
            relative = (path / file.relative if run.has_parts else path).relative_to(folder)
            files.append(replace(file, relative=relative, name=printable(str(relative))))
    name = printable(candidate.label)
    return Located(name, name, name, sorted(files, key=lambda file: file.relative), has_parts=True)


def located(candidate: Candidate, cleanup: ExitStack) -> Located:
    return _together(candidate, cleanup) if candidate.runs else locate(candidate.location, cleanup)


def predictions_of(candidate: Candidate, options: ReadingOptions, cleanup: ExitStack) -> Input:
    return open_input(located(candidate, cleanup), options, cleanup)
