"""The action's own script steps, run as GitHub's runner would against a stand-in for its API; and the CI recipes."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from helpers import ROOT, binary, saved, tool

pytestmark = pytest.mark.slow
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SCRIPTS = {step["id"]: step for step in ACTION["runs"]["steps"] if "run" in step}
RECIPES = ROOT / "examples" / "pull_request"
URL = "https://example.invalid/artifacts/7"
ISSUES = "/api/v3/repos/o/r/issues"  # where GitHub Enterprise Server has them
BOT = {"type": "Bot", "login": "github-actions[bot]"}


class Api(BaseHTTPRequestHandler):
    def answer(self):
        comments, address = self.server.comments, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, result = 200, {}
        may_write = self.headers["Authorization"] == "Bearer write"
        if address.path == "/api/v3/user" or (self.command != "GET" and not may_write):
            status, result = 403, {"message": "Resource not accessible by integration"}
        elif self.command == "PATCH":
            comments[int(address.path.removeprefix(f"{ISSUES}/comments/"))] |= body
        elif address.path != f"{ISSUES}/5/comments":
            status = 404
        elif self.command == "POST":
            comments.append({"id": len(comments), "user": BOT, **body})
        else:
            size, page = (int(parse_qs(address.query)[name][0]) for name in ("per_page", "page"))
            result = comments[size * (page - 1) : size * page]
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(result).encode())

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *_):
        pass


class Runner:
    def __init__(self, server):
        self.comments = server.comments
        self.machine = {
            "RUNNER_TEMP": str(Path.cwd()),
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}/api/v3",
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(Path("output").absolute()),
            "GITHUB_STEP_SUMMARY": "summary",
            "no_proxy": "127.0.0.1",
        }
        self.context = {f"inputs.{name}": given.get("default", "") for name, given in ACTION["inputs"].items()} | {
            "inputs.predictions": "new model.csv",
            "inputs.token": "write",
            "github.event.pull_request.number": "5",
            "steps.python.outputs.python-path": sys.executable,
            "steps.install.outputs.bin": str(Path(sys.executable).parent),
            "steps.install.outputs.libraries": "",
            "steps.upload.outputs.artifact-url": URL,
        }

    def run(self, steps=("build", "summary", "comment", "verdict"), **inputs):
        """The last step's exit status, and the log."""
        self.context |= {f"inputs.{name}": value for name, value in inputs.items()}
        log = ""
        Path("summary").write_text("")
        for name in steps:
            Path("output").write_text("")
            own = {key: self.context[value.strip("${} ")] for key, value in SCRIPTS[name]["env"].items()}
            done = bash(SCRIPTS[name]["run"], self.machine | own)
            log += done.stdout + done.stderr
            assert done.returncode == 0 or name == "verdict", log
            outputs = re.findall(r"(?m)^(\w+)=(.*)$", Path("output").read_text())
            self.context |= {f"steps.{name}.outputs.{key}": value for key, value in outputs}
        return done.returncode, log

    def comment(self, text="The report.", name="report", **inputs):
        Path(f"{name}.md").write_text(text)
        self.context["steps.build.outputs.stem"] = str(Path(name).absolute())
        return self.run(["comment"], **inputs)[1]


def bash(script, variables, folder=None):
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, env=os.environ | variables, cwd=folder, capture_output=True, text=True)


@pytest.fixture
def runner(in_empty_folder):
    saved(binary(), "new model.csv")
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.comments = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield Runner(server)
        server.shutdown()


def test_it_installs_itself_builds_and_comments_before_the_job_fails(runner):
    # A real environment and a real wheel. The dependencies and the build backend are this environment's.
    source = Path("the action").absolute()
    for name in ("reportgen", "templates", "action"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    packages = os.pathsep.join(path for path in sys.path if path.endswith("-packages"))
    # pip reads this one the other way round.
    offline = {"PYTHONPATH": packages, "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    runner.machine |= offline | {"GITHUB_ACTION_PATH": str(source)}
    runner.run(["install"])
    assert Path(runner.context["steps.install.outputs.bin"]).is_relative_to(Path.cwd())

    saved(binary(model=1), "main.csv")
    gates = "recall >= 0.99\r\n\r\nroc_auc.delta.high >= -1\r\n"
    status, log = runner.run(baseline="main.csv", gates=gates, args="--name=my model\r\n")
    summary, (comment,) = Path("summary").read_text(), runner.comments
    assert status == 1 and "::error::" in log
    assert summary in comment["body"] and URL in summary
    assert "my model\n" in summary and "Failed a gate: recall is" in summary


def test_inputs_are_never_run_and_a_failure_replaces_the_earlier_verdict(runner):
    runner.comment()
    status, _ = runner.run(predictions='"; touch made; $(touch made)', args="--name=`touch made`")
    (comment,) = runner.comments
    assert status == 2 and "There is no file" in comment["body"] and not Path("made").exists()
    assert not any("${{" in step["run"] for step in SCRIPTS.values())


def test_each_report_keeps_one_comment_of_its_own(runner):
    imitation = {"user": {"type": "User", "login": "someone"}, "body": "<!-- reportgen: report --> mine"}
    runner.comments += [imitation | {"id": number} for number in range(150)]
    for text, name in (("First", "report"), ("Other", "second"), ("Größer ✅", "report")):
        runner.comment(text, name)
    assert [comment["body"].split("\n")[1] for comment in runner.comments[150:]] == ["Größer ✅", "Other"]
    assert {comment["body"] for comment in runner.comments[:150]} == {imitation["body"]}


def test_names_in_other_scripts_keep_their_own_comments(runner):
    Path("python").symlink_to(sys.executable)
    runner.context["steps.install.outputs.bin"] = "."  # without reportgen: a failure gets a comment too, and sooner
    for name in ("欺诈", "信用", "欺诈"):
        runner.run(["build", "comment"], name=name)
    assert len(runner.comments) == 2


@pytest.mark.parametrize(
    ("token", "pull_request", "said"), [("read", "5", "read-only"), ("write", "", "not for"), ("write", "6", "404")]
)
def test_the_comment_is_skipped_with_a_reason(runner, token, pull_request, said):
    runner.context["github.event.pull_request.number"] = pull_request
    assert said in runner.comment(token=token) and not runner.comments


@pytest.fixture
def history(in_empty_folder):
    """A branch, the base branch that moved on meanwhile, and their merge. predict.py writes its commit's name."""
    script = """
        git init -q -b main origin && cd origin
        git config user.name Test && git config user.email test@example.invalid
        commit() { echo "import sys; open(sys.argv[1], 'w').write('$1')" > predict.py; git add .; git commit -qm "$1"; }
        commit "merge base"; git branch feature; commit "moved on"; git switch -q feature; commit feature
        git switch -qc merged main; git merge -q -X theirs -m merge feature
    """
    assert bash(script, {}).returncode == 0


def baseline_of_recipe(script, branch, depth, variables):
    """The recipe runs twice in one clone, as on a runner that is used again."""
    subprocess.run(["git", "clone", "-q", f"--depth={depth}", "-b", branch, Path("origin").absolute().as_uri(), "job"])
    # The model's own pip must not be asked for reportgen, and the other environment's programs do nothing.
    stand_ins = f"""
        pip() {{ [ "$*" = "install -r requirements.txt" ]; }}
        venv() {{ mkdir "$1/bin"; for name in pip reportgen; do ln -s "{tool("true")}" "$1/bin/$name"; done; }}
        python() {{ if [ "$1" = -m ]; then venv "$3"; else "{sys.executable}" -S "$@"; fi; }}
        export TMPDIR={Path.cwd()}
    """
    for _ in range(2):
        done = bash(stand_ins + script, variables, "job")
        assert done.returncode == 0, done.stderr
    assert Path("job/new.csv").read_text() == "feature"
    return Path("job/main.csv").read_text()


def test_the_workflow_compares_with_the_merge_commits_first_parent(history):
    checkout, *steps = yaml.safe_load((RECIPES / "workflow.yml").read_text())["jobs"]["evaluate"]["steps"]
    (script,) = (step["run"] for step in steps if "run" in step)
    assert baseline_of_recipe(script, "merged", checkout["with"]["fetch-depth"], {}) == "moved on"


@pytest.mark.parametrize(("branch", "expected"), [("feature", "merge base"), ("merged", "moved on")])
def test_the_gitlab_job_compares_with_what_its_pipeline_builds_on(history, branch, expected):
    script = "\n".join(yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())["evaluate"]["script"])
    base, target = bash("git rev-parse main~ main", {}, "origin").stdout.split()
    variables = {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target if branch == "merged" else "",
    }
    assert baseline_of_recipe(script, branch, 1, variables) == expected


@pytest.mark.parametrize("run", ["7", ""])
def test_the_documented_download_needs_a_run_of_the_base_commit(history, run):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "pull-requests.md").read_text(), re.DOTALL)
    ((step,),) = (yaml.safe_load(block) for block in blocks if "gh run download" in block)
    stand_in = f'gh() {{ if [ "$2" = list ]; then echo {run}; else echo "fetched $3"; fi; }}\n'
    done = bash(stand_in + step["run"], {}, "origin")
    assert (done.returncode, done.stdout) == ((0, "fetched 7\n") if run else (1, ""))


def test_the_scripts_and_the_example_workflow_pass_their_linters(in_empty_folder):
    for step in SCRIPTS.values():
        subprocess.run([tool("shellcheck"), "--shell=bash", "-"], input=step["run"].encode(), check=True)
    # As a local action, its inputs are checked against action.yml too.
    Path(".git").mkdir()
    Path(".github/workflows").mkdir(parents=True)
    Path("action.yml").write_text((ROOT / "action.yml").read_text())
    workflow = (RECIPES / "workflow.yml").read_text()
    Path(".github/workflows/example.yml").write_text(workflow.replace("OWNER/reportgen@main", "./"))
    linted = subprocess.run([tool("actionlint")], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr
