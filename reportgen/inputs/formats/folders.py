"""Folders that hold the parts of one table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.inputs.formats.kinds import kind_by_name
from reportgen.inputs.table.table import Block, Part

# Spark's part-00000 and Dask's part.0.parquet; Dask's CSV parts are 0.part.
_PART_NAME = re.compile(r"part-.*|part\.\d+\..+|\d+\.part")
_HIVE_MISSING = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class LoggedFormat:
    """A table whose log says which of its files hold today's rows. The others hold deleted or replaced ones."""

    title: str
    log: str  # a pattern, from the table's folder
    export: str  # an expression that gives the current rows


_LOGGED_FORMATS = (
    LoggedFormat("a Delta", "_delta_log/*", "deltalake.DeltaTable(FOLDER).to_pyarrow_table()"),
    LoggedFormat("an Iceberg", "metadata/*.metadata.json", "pyiceberg's table.scan().to_arrow()"),
    LoggedFormat("a Hudi", ".hoodie/*", 'spark.read.format("hudi").load(FOLDER).toPandas()'),
)


def _logged_format(folder: Path) -> LoggedFormat | None:
    return next((each for each in _LOGGED_FORMATS if any(folder.glob(each.log))), None)


def _logged_table(inner: Path, given: Path) -> Path | None:
    """The folder of the Delta, Iceberg or Hudi table that `inner` is in. The given folder may be a partition of it."""
    for folder in (inner, *inner.parents):
        if _logged_format(folder):
            return folder
        is_beneath_given = folder != given and folder.is_relative_to(given)
        if not (is_beneath_given or "=" in folder.name or folder.name in ("data", "metadata")):
            return None
    return None


def refuse_logged_tables(folder: Path, files: Sequence[Path]) -> None:
    given = folder.absolute()
    for inner in dict.fromkeys((given, *(file.absolute().parent for file in files))):
        if (table := _logged_table(inner, given)) and (found := _logged_format(table)):
            raise ReportError(
                f"{table.name} is {found.title} table, whose files also hold deleted and replaced rows. Read it "
                f"with {found.export}, and pass that to reportgen.build or save it as Parquet."
            )


def _is_part(path: Path) -> bool:
    return _PART_NAME.fullmatch(path.name) is not None


def data_files(folder: Path) -> list[Path]:
    """The data files beneath a folder, without the markers and checksums that Spark leaves."""
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and (kind_by_name(path) or _is_part(path))
        and not any(step.startswith((".", "_", "~$")) for step in path.relative_to(folder).parts)
    )
    # Beside tables, NumPy's files are more likely weights or embeddings.
    return [path for path in files if kind_by_name(path) != "arrays"] or files


def _in_order_of_numbers(path: Path) -> list[str | int]:
    pieces = re.split(r"(\d+)", path.name)
    return [str(path.parent), *(int(piece) if index % 2 else piece for index, piece in enumerate(pieces))]


def in_row_order(files: Sequence[Path]) -> list[Path]:
    """Dask's part.10 follows its part.9, which matters to a join by position."""
    numbered_by_dask = all(re.match(r"part\.\d+\.|\d+\.part$", path.name) for path in files)
    return sorted(files, key=_in_order_of_numbers) if numbered_by_dask else list(files)


def is_one_table(folder: Path) -> bool:
    if _logged_format(folder):
        return True
    files = data_files(folder)
    return bool(files) and all(path.parent == folder and _is_part(path) for path in files)


def tables_in(folder: Path) -> list[Path]:
    """Each table beneath a folder: a file, or a folder of parts."""

    @cache
    def table_of(inner: Path) -> Path | None:
        if logged := _logged_table(inner.absolute(), folder.absolute()):
            return logged
        return inner if is_one_table(inner) else None

    return list(dict.fromkeys(table_of(file.parent) or file for file in data_files(folder)))


@dataclass(frozen=True)
class _Partition:
    """A file whose folders' names, such as model=a, are columns of its rows."""

    part: Part
    constants: dict[str, str]

    @property
    def name(self) -> str:
        return self.part.name

    @property
    def notes(self) -> Sequence[str]:
        return self.part.notes

    @property
    def header(self) -> list[str]:
        return [*self.part.header, *self.constants]

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        # Rows can only be counted in a column of the file's own.
        own = [name for name in columns if name not in self.constants] or [self.part.header[0]]
        for block in self.part.blocks(own, rows):
            added = {name: pa.repeat(self.constants[name], len(block)) for name in columns if name in self.constants}
            every = block.columns | added
            yield replace(block, columns={name: every[name] for name in columns})


def with_partition_columns(part: Part, relative: Path) -> Part:
    pairs = (unquote(step).split("=", 1) for step in relative.parts[:-1] if "=" in step)
    constants = {key: "" if value == _HIVE_MISSING else value for key, value in pairs if key not in part.header}
    return _Partition(part, constants) if constants and part.header else part
