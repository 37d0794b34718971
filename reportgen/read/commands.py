"""Options as they are typed, for the commands that messages suggest. Each can be pasted into a shell."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from reportgen.addresses import shown
from reportgen.options import ReadingOptions, flag
from reportgen.read.table.blocks import Source
from reportgen.wording import plain, printable, typed

GivenOptions = dict[str, Any]  # by name
_WITH_COMMAS = ("classes", "bands", "net_benefit")  # other options with several values are repeated


def flags_of(given: Mapping[str, Any]) -> Iterator[str]:
    for name, value in given.items():
        if isinstance(value, bool):
            yield flag(name if value else f"no_{name}")
            continue
        items = value if isinstance(value, tuple) else (value,)
        if name in _WITH_COMMAS:
            yield typed(flag(name), ",".join(item if isinstance(item, str) else plain(item) for item in items))
        else:
            yield from (typed(flag(name), plain(item) if isinstance(item, float) else shown(item)) for item in items)


def command(name: str, paths: Sequence[str], flags: Iterable[str]) -> str:
    def as_argument(path: str) -> str:
        looks_like_option = path.startswith("-") and path != "-"
        return shlex.quote(printable(f"./{path}" if looks_like_option else path))

    return " ".join(["reportgen", name, *map(as_argument, paths), *flags])


def command_reading(name: str, source: Source, options: ReadingOptions, *more: str) -> str:
    """With the reading options that were given. A table in memory has no path, so it gets those alone."""
    fields = ReadingOptions.model_fields
    given = {
        option: getattr(options, option) for option in fields if getattr(options, option) != fields[option].default
    }
    flags = [*flags_of(given | options.column_options), *more]
    return " ".join(flags) if source.location is None else command(name, [source.location], flags)
