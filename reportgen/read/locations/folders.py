"""Folders and globs that hold the parts of one table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath, PurePosixPath
from urllib.parse import unquote

from reportgen.errors import ReportError
from reportgen.read.formats.files import kind_by_name
from reportgen.read.table.blocks import Part, WithConstants

# Spark's part-00000 and Dask's part.0.parquet; Dask's CSV parts are 0.part, and Hive's 000000_0.
_PART_NAME = re.compile(r"part-.*|part\.\d+\..+|\d+\.part|0\d{5}_\d+")
_SHARDS = (
    r"(?P<table>.*)-\d{5}-of-\d{5}(-[0-9a-f]+)?",  # Beam, TensorFlow and Hugging Face
    r"[0-9a-f]{32}-\d+",  # pandas and Arrow
    r"data_\d+",  # DuckDB
    r"export-\d+",  # Dask's CSV
    r"0{4}\d{4}(\d{4})?",  # polars and BigQuery
    r"\d+_([0-9a-f]{32}_)?\d{6}_\d{6}(-\d+)?",  # Ray
    r"\d{4}_part_\d+",  # Redshift
    r"data_\d+_\d+_\d+",  # Snowflake
)
_SHARD_NAME = re.compile(rf"(?:{'|'.join(_SHARDS)})\..+")
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")  # at the top of a table
_JOB_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
_HIVE_MISSING = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class LoggedFormat:
    """A table whose log says which of its files hold today's rows. The others hold deleted or replaced ones."""

    title: str
    log: str  # a pattern, from the table's folder
    export: str  # an expression that gives the current rows


LOGGED_FORMATS = (
    LoggedFormat("a Delta", "_delta_log/*", "deltalake.DeltaTable(FOLDER).to_pyarrow_table()"),
    LoggedFormat("an Iceberg", "metadata/*.metadata.json", "pyiceberg's table.scan().to_arrow()"),
    LoggedFormat("a Hudi", ".hoodie/*", 'spark.read.format("hudi").load(FOLDER).toPandas()'),
)


LogFinder = Callable[[PurePath], LoggedFormat | None]  # the format of the table whose folder this is, if any


def _log_on_disk(folder: PurePath) -> LoggedFormat | None:
    return next((each for each in LOGGED_FORMATS if any(Path(folder).glob(each.log))), None)


def _logged_table(inner: PurePath, given: PurePath, log_in: LogFinder) -> PurePath | None:
    """The folder of the Delta, Iceberg or Hudi table that `inner` is in. The given folder may be a partition of it."""
    for folder in (inner, *inner.parents):
        if log_in(folder):
            return folder
        is_beneath_given = folder != given and folder.is_relative_to(given)
        if not (is_beneath_given or "=" in folder.name or folder.name in ("data", "metadata")):
            return None
    return None


def refuse_logged_tables(given: PurePath, names: Sequence[PurePath], log_in: LogFinder = _log_on_disk) -> None:
    for inner in dict.fromkeys((given, *(given / name.parent for name in names))):
        if (table := _logged_table(inner, given, log_in)) and (found := log_in(table)):
            raise ReportError(
                f"{table.name} is {found.title} table, whose files also hold deleted and replaced rows. Read it "
                f"with {found.export}, and pass that to reportgen.build or save it as Parquet."
            )


def is_part(name: PurePath) -> bool:
    return _PART_NAME.fullmatch(name.name) is not None


def in_listing_order(names: Iterable[PurePath]) -> list[PurePosixPath]:
    """Step by step and by code point, on every system: Windows' own order ignores case."""
    return [PurePosixPath(*steps) for steps in sorted({name.parts for name in names})]


def data_names(names: Iterable[PurePath]) -> list[PurePosixPath]:
    """Of the paths within a folder, those of data: not the markers and checksums that Spark leaves."""
    data = in_listing_order(
        name
        for name in names
        if (kind_by_name(name) or is_part(name)) and not any(step.startswith((".", "_", "~$")) for step in name.parts)
    )
    # Beside tables, NumPy's files are more likely weights or embeddings.
    return [name for name in data if kind_by_name(name) != "arrays"] or data


def names_in(folder: Path) -> list[PurePath]:
    return [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]


def _in_order_of_numbers(name: PurePosixPath) -> list[str | int]:
    pieces = re.split(r"(\d+)", name.name)
    return ["/".join(name.parts[:-1]), *(int(piece) if index % 2 else piece for index, piece in enumerate(pieces))]


def in_row_order(names: Sequence[PurePosixPath]) -> list[PurePosixPath]:
    """Dask's part.10 follows its part.9, which matters to a join by position."""
    numbered_by_dask = all(re.match(r"part\.\d+\.|\d+\.part$", name.name) for name in names)
    return sorted(names, key=_in_order_of_numbers) if numbered_by_dask else list(names)


def _are_shards(names: Sequence[PurePath]) -> bool:
    """Whether these files are named as one tool names the parts of one table."""
    if all(map(is_part, names)):
        return True
    shards = [_SHARD_NAME.fullmatch(name.name) for name in names]
    return all(shards) and len({shard["table"] for shard in shards if shard}) == 1


def _is_one_write(data: Sequence[PurePath], names: Sequence[PurePath]) -> bool:
    """Whether folders such as day=1 are the partitions of one table. They might each hold a model instead."""
    steps = {step for name in data for step in name.parts[:-1]}
    if not all("=" in step and "model" not in step.partition("=")[0].lower() for step in steps):
        return False
    jobs = {found and found[0] for found in (_JOB_ID.search(name.name) for name in data)}
    return any(str(name) in _MARKERS for name in names) or (len(jobs) == 1 and None not in jobs)


def _is_one_table(names: Sequence[PurePath], partitioned: bool) -> bool:
    data = data_names(names)
    if not data or not _are_shards(data):
        return False
    return all(len(name.parts) == 1 for name in data) or (partitioned and _is_one_write(data, names))


def is_one_table(folder: Path, partitioned: bool = False) -> bool:
    """With `partitioned`, its parts may be in folders such as day=1. A batch of that one folder compares those."""
    return _log_on_disk(folder) is not None or _is_one_table(names_in(folder), partitioned)


def tables_among(given: PurePath, names: Sequence[PurePath], log_in: LogFinder) -> list[PurePath]:
    """Each table that the files beneath a folder make: a file, or a folder of parts."""
    beneath: dict[PurePath, list[PurePath]] = defaultdict(list)
    for name in names:
        for folder in name.parents:
            beneath[given / folder].append(name.relative_to(folder))

    @cache
    def is_table(folder: PurePath) -> bool:
        return _is_one_table(beneath[folder], partitioned=folder != given)

    @cache
    def table_of(inner: PurePath) -> PurePath | None:
        from_the_top = (given / folder for folder in (*reversed(inner.parents), inner))
        return _logged_table(given / inner, given, log_in) or next(filter(is_table, from_the_top), None)

    return list(dict.fromkeys(table_of(name.parent) or given / name for name in data_names(names)))


def tables_in(folder: Path) -> list[Path]:
    return list(map(Path, tables_among(folder.absolute(), names_in(folder), _log_on_disk)))


def with_partition_columns(part: Part, relative: PurePath) -> Part:
    pairs = (unquote(step).split("=", 1) for step in relative.parts[:-1] if "=" in step)
    constants = {key: "" if value == _HIVE_MISSING else value for key, value in pairs if key not in part.header}
    return WithConstants(part, constants) if constants and part.header else part


_WILDCARD = re.compile(r"[*?]|\[.+?\]")


def has_wildcard(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def split_glob(pattern: PurePath) -> tuple[PurePath, str]:
    """The folder that holds every match, and the pattern within it."""
    steps = pattern.parts
    first = next((place for place, step in enumerate(steps) if has_wildcard(step)), len(steps))
    return type(pattern)(*steps[:first]), "/".join(steps[first:])


def glob_stem(pattern: str) -> str:
    """What the matches' names begin with: forest for forest_*.csv."""
    return _WILDCARD.split(pattern)[0].rstrip("-_=. ")


def parts_among(matched: Sequence[PurePath]) -> list[PurePosixPath]:
    """A pattern may also pick files whose ending says nothing, such as *.out."""
    return data_names(matched) or in_listing_order(matched)


def nothing_matches(pattern: str) -> ReportError:
    return ReportError(f"There is no file that matches {pattern}. Check the pattern.")
