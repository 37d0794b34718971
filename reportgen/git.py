"""Asking git about a repository. Nothing is ever written to it."""

import os
import subprocess
from pathlib import Path
from typing import IO, NamedTuple

_PATIENCE = 2  # seconds for the state of the working tree, which no figure depends on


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


def _is_dirty(top: Path) -> bool:
    status = ("status", "--porcelain", "--untracked-files=no", "--ignore-submodules=dirty", "--no-renames")
    return bool(git(top, *status, into=None, timeout=_PATIENCE, **_own_filters_off(top)))


def checkout() -> Checkout:
    """The commit that the working folder is at, as far as git can tell at once."""
    found = Checkout()
    try:
        if top := top_of(Path.cwd()):
            found = Checkout(git(top, "rev-parse", "--verify", "HEAD"))
            found = Checkout(found.commit, _is_dirty(top))
    except (OSError, ValueError, subprocess.SubprocessError):
        pass  # no git, no commit yet, or a very large tree
    return found
