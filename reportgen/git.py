"""Asking git about a repository. Nothing is ever written to it."""

import hashlib
import os
import re
import subprocess
import time
from pathlib import Path
from typing import IO, NamedTuple

_PATIENCE = 2  # seconds for the state of the working tree, which no figure depends on
POINTER_BYTES = 1024  # the most that Git LFS commits in a file's place
_LFS_POINTER = re.compile(r"version https://\S+\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\n")


class Checkout(NamedTuple):
    commit: str | None = None
    dirty: bool | None = None  # whether tracked files differ from the commit


def git(
    folder: Path, *arguments: str, into: IO[bytes] | None = None, timeout: float | None = None, **settings: str
) -> str:
    """What git prints. It raises CalledProcessError if git fails, and OSError if there is none."""
    environment = {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": os.environ.get("GIT_CONFIG_COUNT") or "0"}
    # A repository's settings can name programs to run, and it may have come in an archive with the predictions.
    for key, value in {"core.fsmonitor": "false", **settings}.items():
        place = int(environment["GIT_CONFIG_COUNT"])
        environment |= {f"GIT_CONFIG_KEY_{place}": key, f"GIT_CONFIG_VALUE_{place}": value}
        environment["GIT_CONFIG_COUNT"] = str(place + 1)
    done = subprocess.run(
        ["git", "--no-optional-locks", "--literal-pathspecs", "-C", folder, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=into or subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
        timeout=timeout,
        check=True,
    )
    return os.fsdecode(done.stdout or b"").removesuffix("\n")


def top_of(path: Path) -> Path | None:
    """The working tree that holds this path, found without starting git."""
    return next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)


def _own_filters_off(top: Path) -> dict[str, str]:
    scopes_and_keys = git(top, "config", "--list", "--show-scope", "--name-only", "-z").split("\0")
    pairs = zip(scopes_and_keys[::2], scopes_and_keys[1::2], strict=False)
    return {key: "" for scope, key in pairs if scope in ("local", "worktree") and key.startswith("filter.")}


def lfs_digest(content: str) -> str | None:
    """The SHA-256 of the file that this stands for, if it is a pointer of Git LFS."""
    pointer = _LFS_POINTER.match(content)
    return pointer[1] if pointer else None


def _matches_its_pointer(top: Path, name: str, deadline: float) -> bool:
    """With the repository's filters off, git compares a file in LFS with its pointer, and finds it changed."""
    staged = f":0:{name}"
    is_small = int(git(top, "cat-file", "-s", staged)) <= POINTER_BYTES
    expected = lfs_digest(git(top, "cat-file", "blob", staged)) if is_small else None
    if expected is None:
        return False
    digest = hashlib.sha256()
    with (top / name).open("rb") as file:
        while block := file.read(2**20):
            if time.monotonic() > deadline:
                raise TimeoutError
            digest.update(block)
    return digest.hexdigest() == expected


def _is_dirty(top: Path) -> bool:
    deadline = time.monotonic() + _PATIENCE
    status = ("status", "--porcelain", "-z", "--untracked-files=no", "--ignore-submodules=dirty", "--no-renames")
    for change in git(top, *status, into=None, timeout=_PATIENCE, **_own_filters_off(top)).split("\0")[:-1]:
        kind, name = change[:2], change[3:]
        is_edited_file = kind == " M" and (top / name).is_file()
        if not (is_edited_file and _matches_its_pointer(top, name, deadline)):
            return True
    return False


def current_checkout() -> Checkout:
    """The commit that the working folder is at, as far as git can tell at once."""
    found = Checkout()
    try:
        if top := top_of(Path.cwd()):
            found = Checkout(git(top, "rev-parse", "--verify", "HEAD"))
            found = Checkout(found.commit, _is_dirty(top))
    except (OSError, ValueError, subprocess.SubprocessError):
        pass  # no git, no commit yet, or a very large tree
    return found
