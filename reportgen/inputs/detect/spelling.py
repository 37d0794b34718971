"""Claims as options, and options as a command that can be pasted into a shell."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from reportgen.addresses import shown
from reportgen.inputs.detect.claims import Claim
from reportgen.inputs.table.table import Source
from reportgen.options import ReadingOptions, flag
from reportgen.wording import plain, printable, typed

Choice = dict[str, Any]  # some reading options, by name


def choice_of(claim: Claim) -> Choice:
    """The options that give this claim. Empty where none can, as for one column of predicted labels per class."""
    name = claim.column.name
    per_class = tuple(f"{label}={column.name}" for label, column in zip(claim.classes, claim.columns, strict=False))
    if claim.role == "truth":
        return {"truth": per_class or name}
    if claim.role != "score":
        names_one_column = len({column.name for column in claim.columns}) == 1
        return {claim.role: name} if names_one_column and claim.role != "stacking" else {}
    if claim.shape == "top":
        return {"top_score": name}
    if len(claim.classes) > len(claim.columns):
        return {"score": (name,), "classes": claim.classes}
    return {"score": per_class or (name,)}


def flags_of(choice: Mapping[str, Any]) -> Iterator[str]:
    for name, value in choice.items():
        if isinstance(value, bool):
            yield flag(name if value else f"no_{name}")
        elif name == "classes":
            yield typed(flag(name), ",".join(value))
        else:
            for item in value if isinstance(value, tuple) else (value,):
                yield typed(flag(name), plain(item) if isinstance(item, float) else shown(item))


def choice_in(options: ReadingOptions) -> Choice:
    """The reading options that the user gave."""
    values = {name: getattr(options, name) for name in ReadingOptions.model_fields}
    return {name: value for name, value in values.items() if value != ReadingOptions.model_fields[name].default}


def command(name: str, source: Source, options: ReadingOptions, *more: str) -> str:
    """A whole command. A table in memory has no path, so it gets the options alone."""
    flags = [*flags_of(choice_in(options)), *more]
    if source.location is None:
        return " ".join(flags)
    looks_like_option = source.location.startswith("-") and source.location != "-"
    path = f"./{source.location}" if looks_like_option else source.location
    return " ".join(["reportgen", name, shlex.quote(printable(path)), *flags])
