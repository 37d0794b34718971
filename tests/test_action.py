"""The action's own script steps, run as GitHub's runner would, with a stand-in for gh."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from helpers import ROOT, binary, saved, tool

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SCRIPTS = [step for step in ACTION["runs"]["steps"] if "run" in step]
URL = "https://example.invalid/artifacts/7"
GH = """
import json, os, pathlib, subprocess, sys
given, store = sys.argv[1:], pathlib.Path("comments.json")
comments = json.loads(store.read_text())
path = next(argument for argument in given if argument.startswith(("repos/", "user")))
if path == "user" or ("--method" in given and os.environ["GH_TOKEN"] == "read-only"):
    sys.exit("gh: Resource not accessible by integration (HTTP 403)")
if "--method" not in given:
    assert path == "repos/o/r/issues/5/comments"
    sys.exit(subprocess.run(["jq", "-r", given[-1]], input=store.read_bytes()).returncode)
body = pathlib.Path(given[-1].removeprefix("body=@")).read_text()
if "POST" in given:
    comments.append({"id": len(comments), "user": {"type": "Bot", "login": "github-actions[bot]"}, "body": body})
else:
    comments[int(path.removeprefix("repos/o/r/issues/comments/"))]["body"] = body
store.write_text(json.dumps(comments))
"""


@pytest.fixture(autouse=True)
def runner(in_empty_folder):
    tool("jq")
    Path("reportgen-venv").symlink_to(sys.prefix)  # in place of the install step
    Path("gh").write_text(f"#!{sys.executable}{GH}")
    Path("gh").chmod(0o755)
    Path("comments.json").write_text("[]")
    saved(binary(), "new model.csv")
    saved(binary(model=1), "main.csv")


def run(pull_request="5", **inputs):
    """The job's exit status, its log, its summary and the pull request's comments."""
    inputs = {name: given.get("default") for name, given in ACTION["inputs"].items()} | {"token": "write"} | inputs
    context = {f"inputs.{name}": value or "" for name, value in inputs.items()}
    context |= {"inputs.predictions": inputs["predictions"] or "new model.csv"}
    context |= {"github.event.pull_request.number": pull_request, "steps.upload.outputs.artifact-url": URL}
    machine = {"RUNNER_TEMP": str(Path.cwd()), "GITHUB_REPOSITORY": "o/r", "PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    machine |= {"GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary"}
    log = ""
    Path("summary").write_text("")
    for step in SCRIPTS[1:]:
        Path("output").write_text("")
        own = {name: context[value.strip("${} ")] for name, value in step["env"].items()}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]], env=os.environ | machine | own, capture_output=True
        )
        log += (done.stdout + done.stderr).decode()
        assert done.returncode == 0 or step is SCRIPTS[-1], log
        outputs = re.findall(r"(?m)^(\w+)=(.*)$", Path("output").read_text())
        context |= {f"steps.{step['id']}.outputs.{name}": value for name, value in outputs}
    comments = [comment["body"] for comment in json.loads(Path("comments.json").read_text())]
    return done.returncode, log, Path("summary").read_text(), comments


def test_one_comment_is_created_then_updated_before_the_job_fails():
    status, _, summary, (comment,) = run(baseline="main.csv", gates="recall >= 0.1\n\nroc_auc.delta.high >= -1\n")
    assert status == 0 and summary in comment and URL in summary and summary.count("passed") == 2
    status, log, _, (comment,) = run(gates="recall >= 0.99", args="--name=my model")
    assert status == 1 and "**failed**" in comment and "my model" in comment and "::error::" in log
    assert len(run(name="second")[3]) == 2


def test_a_comment_that_imitates_ours_is_left_alone():
    theirs = {"id": 0, "user": {"type": "User", "login": "someone"}, "body": "<!-- reportgen: report --> mine"}
    Path("comments.json").write_text(json.dumps([theirs]))
    first, _ = run()[3]
    assert first == theirs["body"]


@pytest.mark.parametrize(("given", "said"), [({"token": "read-only"}, "read-only"), ({"pull_request": ""}, "not for")])
def test_the_comment_is_skipped_with_a_reason(given, said):
    status, log, summary, comments = run(**given)
    assert (status, comments) == (0, []) and said in log and "ROC AUC" in summary


def test_inputs_are_never_run_and_a_failure_replaces_the_earlier_verdict():
    run()
    status, _, _, (comment,) = run(predictions='"; touch made; $(touch made)', args="--name=`touch made`")
    assert status == 2 and "There is no file" in comment and not Path("made").exists()
    assert not any("${{" in step["run"] for step in SCRIPTS)


def test_the_scripts_and_the_example_workflow_pass_their_linters():
    for step in SCRIPTS:
        subprocess.run([tool("shellcheck"), "--shell=bash", "-"], input=step["run"].encode(), check=True)
    # As a local action, its inputs are checked against action.yml too.
    Path(".git").mkdir()
    Path(".github/workflows").mkdir(parents=True)
    Path("action.yml").write_text((ROOT / "action.yml").read_text())
    workflow = (ROOT / "examples" / "pull_request" / "workflow.yml").read_text()
    Path(".github/workflows/example.yml").write_text(workflow.replace("OWNER/reportgen@main", "./"))
    linted = subprocess.run([tool("actionlint")], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr
