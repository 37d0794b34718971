"""git:REV and git:REV:PATH: an input as it was committed. The working tree is left alone."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath
from subprocess import CalledProcessError
from typing import NamedTuple

from reportgen.addresses import Location
from reportgen.errors import ReportError
from reportgen.git import POINTER_BYTES, git, lfs_digest, top_of
from reportgen.read.locations import local
from reportgen.read.locations.local import Located
from reportgen.read.locations.stores import Listing, Store, copy_from, reason_of
from reportgen.wording import printable, quote

# A colon in braces is the revision's own, as in main@{2025-03-01 12:00}.
_ADDRESS = re.compile(r"git:((?:\{[^}]*\}|[^:])*)(?::(.*))?", re.IGNORECASE | re.DOTALL)
_DVC_OUTPUTS = re.compile(r"^ {4}outs:\n((?: {4}[- ].*\n?)*)", re.MULTILINE)  # of one stage in dvc.lock
_LINK, _SUBMODULE = "120000", "160000"


class Wanted(NamedTuple):
    revision: str
    path: str | None


def is_revision(address: str) -> bool:
    return address.lower().startswith("git:")


def parse(address: str) -> Wanted:
    found = _ADDRESS.fullmatch(address)
    assert found is not None
    if address[len("git:") :].startswith("//"):
        raise ReportError("A repository's address cannot be read. Clone it, and write git:REV or git:REV:PATH there.")
    if not found[1] or found[1].startswith(("-", "^")):
        raise ReportError(
            f"{quote(address)} names no revision. Write git:REV or git:REV:PATH, such as git:main or git:HEAD~1."
        )
    return Wanted(found[1], found[2] or None)


class Revision(Store):
    def __init__(self, address: str, top: Path) -> None:
        self.address, self.top, self.revision = address, top, parse(address).revision
        self.path = ""
        with self.asking():
            self.commit = self._commit()

    def _commit(self) -> str:
        try:
            named = git(self.top, "rev-parse", "--verify", "--quiet", self.revision)
            return git(self.top, "rev-parse", "--verify", "--quiet", f"{named}^{{commit}}")
        except CalledProcessError:
            raise ReportError(f"Git knows no revision {quote(self.revision)} here. {self._remedy()}") from None

    def _remedy(self) -> str:
        is_shallow = git(self.top, "rev-parse", "--is-shallow-repository") == "true"
        if git(self.top, "for-each-ref", f"refs/remotes/origin/{self.revision}"):
            return f"Did you mean git:origin/{printable(self.revision)}?"
        if is_shallow:
            return (
                "The clone is shallow: fetch more of it with git fetch --unshallow, or in CI with fetch-depth: 0 "
                "on GitHub or GIT_DEPTH: 0 on GitLab."
            )
        return "Check its spelling, or fetch it with git fetch."

    def listing(self, path: str) -> Listing:
        lines = git(self.top, "ls-tree", "-r", "-z", self.commit, "--", path or ".").split("\0")
        return {name: details.split()[0] for details, _, name in (line.partition("\t") for line in lines if line)}

    def download(self, targets: Mapping[str, Path]) -> None:
        modes = self.listing(os.path.commonpath(list(targets)).replace(os.sep, "/"))
        for path, target in targets.items():
            if modes[path] in (_LINK, _SUBMODULE):
                raise ReportError(
                    f"{self._at(path)} is a {'link' if modes[path] == _LINK else 'submodule'}, which holds no rows. "
                    "Name the file itself with git:REV:PATH."
                )
            with target.open("wb") as file:
                git(self.top, "cat-file", "blob", f"{self.commit}:{path}", into=file)
            self._resolve_lfs_pointer(path, target)

    def _resolve_lfs_pointer(self, path: str, copy: Path) -> None:
        with copy.open("rb") as file:
            digest = lfs_digest(os.fsdecode(file.read(POINTER_BYTES)))
        if digest is None:
            return
        storage = git(self.top, "config", "--default", "lfs", "lfs.storage")
        objects = self.top / git(self.top, "rev-parse", "--git-common-dir") / storage / "objects"
        stored = objects / digest[:2] / digest[2:4] / digest
        if not stored.is_file():
            raise ReportError(
                f"{self._at(path)} is in Git LFS, and this clone lacks its content. "
                f"Fetch it: git lfs fetch origin {self.commit}"
            )
        shutil.copyfile(stored, copy)

    @property
    def label(self) -> str:
        is_whole_hash = self.revision == self.commit
        return printable(self.commit[:10] if is_whole_hash else self.revision)

    def _at(self, path: str) -> str:
        return f"{printable(path)} at {self.label}"

    def _kept_by_dvc(self) -> Iterator[str]:
        """The files and folders that were added to DVC, or that its pipelines write."""
        for name in self.listing(""):
            folder, base = posixpath.split(name)
            if base.endswith(".dvc"):
                yield name.removesuffix(".dvc")
            elif base == "dvc.lock":
                lock = git(self.top, "cat-file", "blob", f"{self.commit}:{name}").replace("\r", "")
                for path in re.findall(r"(?m)^ {4}[- ] path: (.*)", "".join(_DVC_OUTPUTS.findall(lock))):
                    yield posixpath.normpath(posixpath.join(folder, path.strip("'\"")))

    def missing(self) -> ReportError:
        if any(map(PurePosixPath(self.path).is_relative_to, self._kept_by_dvc())):
            return ReportError(f"{self._at(self.path)} is kept by DVC. Fetch it with dvc get --rev, and name the copy.")
        return ReportError(
            f"There is no file {self._at(self.path)}. If it had another path then, give that: git:REV:PATH. "
            "If it is new or was never committed, there is nothing to compare with."
        )

    def explain(self, error: Exception) -> ReportError:
        if isinstance(error, FileNotFoundError) and error.filename == "git":
            return ReportError(f"{self.title} needs git, which is not installed. Install it, or name a file.")
        said = os.fsdecode(error.stderr) if isinstance(error, CalledProcessError) else str(error)
        return ReportError(f"Cannot read {self.title}: {reason_of(said)}.")


def _real(path: Path) -> Path:
    """Links on the way to a file are followed, as git's own paths have none."""
    return path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name


def _same_path(address: str, beside: Location | None) -> Path:
    if not isinstance(beside, Path) or local.is_stream(beside):
        raise ReportError(
            f"{quote(address)} means the predictions' own path at that revision, and there is none to go by here. "
            "Add the path: git:REV:PATH."
        )
    return _real(beside)


def _open(address: str, beside: Location | None, here: Path) -> Revision:
    path = parse(address).path
    if path is None:
        candidates = [_same_path(address, beside)]
        top = top_of(candidates[0])
    else:
        top = top_of(here) or (top_of(_real(beside)) if isinstance(beside, Path) else None)
        # As in git, a path starts from the top unless it begins with a dot. One that is not there may start here.
        starts = [here] if top is None or path.startswith(("./", "../")) else [top, here]
        candidates = [Path(os.path.normpath(start / path)) for start in starts]
    if top is None:
        place = "this folder is" if path else "the predictions are"
        raise ReportError(f"{quote(address)} needs a git repository, and {place} in none. Name a file instead.")
    inside = ["/".join(each.relative_to(top).parts) for each in candidates if each.is_relative_to(top)]
    if not inside:
        raise ReportError(f"{quote(address)} names a path outside the repository. Give the path from its top.")
    store = Revision(address, top)
    with store.asking():
        store.path = next(filter(store.listing, inside), inside[0])
    return store


def locate(address: str, beside: Location | None, here: Path, cleanup: ExitStack) -> Located:
    store = _open(address, beside, here)
    found = copy_from(store, cleanup)
    name, stem = f"{found.name} at {store.label}", f"{found.stem} at {store.label}"
    files = found.files if found.has_parts else [replace(found.files[0], name=name)]
    return replace(found, name=name, stem=stem, files=files, address=None, commit=store.commit)
