"""Creates or updates the action's one comment. It needs only Python, since a container job has no gh or jq."""

import json
import os
import sys
from collections.abc import Iterator
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

PAGE = 100


def call(method: str, path: str, body: str | None = None) -> Any:
    data = None if body is None else json.dumps({"body": body}).encode()
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = Request(f"{os.environ['GITHUB_API_URL']}/{path}", data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN'].strip()}")
    with urlopen(request, timeout=60) as response:
        return json.load(response)


def token_owner() -> str | None:
    try:
        return str(call("GET", "user")["login"])
    except HTTPError:  # the workflow's own token is no user's
        return None


def comments_at(path: str) -> Iterator[Any]:
    for page in count(1):
        comments = call("GET", f"{path}?per_page={PAGE}&page={page}")
        yield from comments
        if len(comments) < PAGE:
            return


def post(pull_request: str, report: Path) -> None:
    issues, marker = f"repos/{os.environ['GITHUB_REPOSITORY']}/issues", f"<!-- reportgen: {report.stem} -->"
    body, owner = f"{marker}\n{report.read_text(encoding='utf-8')}", token_owner()
    for comment in comments_at(f"{issues}/{pull_request}/comments"):
        # Anyone can type the marker, so only a bot's comment or the token owner's is taken for ours.
        author = comment["user"] or {"type": "", "login": ""}
        if (author["type"] == "Bot" or author["login"] == owner) and comment["body"].startswith(marker):
            call("PATCH", f"{issues}/comments/{comment['id']}", body)
            return
    call("POST", f"{issues}/{pull_request}/comments", body)


def main(report: Path) -> None:
    pull_request = os.environ["PULL_REQUEST"]
    if not pull_request:
        print("This run is not for a pull request, so there is no comment.")
        return
    try:
        post(pull_request, report)
    except (OSError, HTTPException, json.JSONDecodeError) as error:
        if isinstance(error, HTTPError) and b"not accessible by" in error.read():
            problem = "::notice::Skipped the comment: the token is read-only, as a fork's is, or may not comment"
        else:
            problem = f"::warning::The comment could not be written ({error})"
        print(f"{problem}. The report is in the job summary.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
