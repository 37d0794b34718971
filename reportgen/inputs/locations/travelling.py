"""Parts that a worker on another machine can read, by fetching its own copy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reportgen.inputs.locations.copying import with_suffixes
from reportgen.inputs.locations.located import File, changed, file_digest
from reportgen.inputs.locations.stores import open_store
from reportgen.inputs.table.table import Block, Part


@dataclass(frozen=True)
class _Fetchable:
    part: Any  # a Part that reads its `path`
    file: File

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def header(self) -> Sequence[str]:
        return list(self.part.header)

    @property
    def notes(self) -> Sequence[str]:
        return list(self.part.notes)

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        if self.file.path.exists():
            yield from self.part.blocks(columns, rows)
            return
        with TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True) as scratch:
            yield from replace(self.part, path=self._fetch(Path(scratch) / "part")).blocks(columns, rows)

    def _fetch(self, copy: Path) -> Path:
        assert self.file.address is not None
        store = open_store(self.file.address)
        with store.asking():
            store.download({store.path: copy})
        if file_digest(copy) != self.file.known_digest:
            raise changed(store.title)
        return with_suffixes(copy, self.file.relative)


def able_to_travel(part: Part, file: File) -> Part:
    """A part that was read whole, such as a workbook's, has no path and takes its rows along."""
    return _Fetchable(part, file) if file.address and hasattr(part, "path") else part
