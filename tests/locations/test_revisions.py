"""Baselines from git, and the commit in the provenance."""

import hashlib
import os
import subprocess
from pathlib import Path

import pytest
from distributed import Client
from helpers import binary, cli, saved, tool

import reportgen
from reportgen import ReportError

pytestmark = pytest.mark.slow
OLD, NEW = binary(80, separation=0.7), binary(80, separation=2, model=1)
DVC_LOCK = """schema: '2.0'
stages:
  predict:
    cmd: python source/predict.py
    deps:
    - path: source
      md5: 1.dir
    outs:
    - path: out
      md5: 2.dir
    - path: ../scores.csv
      md5: 3
"""


def git(*arguments):
    return subprocess.check_output([tool("git"), *arguments], text=True, stderr=subprocess.STDOUT).strip()


def commit():
    git("add", "--all")
    git("commit", "--allow-empty", "--message", "Change")
    return git("rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def repository(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git("init", "--initial-branch", "main", "repository")
    monkeypatch.chdir("repository")


def gain(report):
    return report.comparison.differences["roc_auc"].value


@pytest.fixture(scope="module")
def expected():
    return pytest.approx(gain(reportgen.build(NEW, baseline=OLD)))


def write(frame, given):
    if given.endswith(".gz"):
        saved(frame, given)
    else:
        saved(frame[:40], "sub/parts/part-0.csv")
        saved(frame[40:], "sub/parts/part-1.csv")


@pytest.mark.parametrize("given", ["sub/my p[1].csv.gz", "sub/parts", "sub/parts/*.csv"])
def test_the_same_path_at_a_revision(given, expected):
    write(OLD, given)
    old, digest = commit(), reportgen.build(given).provenance.inputs[0].sha256
    write(NEW, given)
    report = reportgen.build(given, baseline="git:main")
    assert gain(report) == expected
    assert (report.provenance.inputs[1].commit, report.provenance.inputs[1].sha256) == (old, digest)
    assert report.comparison.baseline.endswith(" at main")


def test_paths_from_a_subfolder_and_from_outside(expected, monkeypatch):
    saved(OLD, "sub/p.csv")
    commit()
    saved(NEW, "sub/p.csv")
    monkeypatch.chdir("sub")
    for baseline in ("git:HEAD", "git:HEAD:sub/p.csv", "git:HEAD:./p.csv", "git:HEAD:p.csv"):
        assert gain(reportgen.build("p.csv", baseline=baseline)) == expected
    monkeypatch.chdir("../..")
    assert gain(reportgen.build("repository/sub/p.csv", baseline="git:HEAD")) == expected


def test_a_stored_report_at_a_revision_may_be_written_over(expected):
    reportgen.build(OLD, output="report.json")
    commit()
    report = reportgen.build(NEW, baseline="git:HEAD:report.json", output="report.json")
    assert not report.comparison.paired
    assert gain(report) == expected


def test_git_lfs(expected):
    content = OLD.to_csv(index=False).encode()
    digest = hashlib.sha256(content).hexdigest()
    Path("p.csv").write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n")
    commit()
    with pytest.raises(ReportError, match=r"Git LFS pointer.*git lfs pull"):
        reportgen.build("p.csv")
    saved(NEW, "p.csv")
    with pytest.raises(ReportError, match="git lfs fetch origin"):
        reportgen.build("p.csv", baseline="git:HEAD")
    saved(OLD, f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}")
    assert gain(reportgen.build("p.csv", baseline="git:HEAD")) == expected


def test_a_file_in_lfs_is_compared_with_its_pointer():
    content = OLD.to_csv(index=False).encode()
    digest = hashlib.sha256(content).hexdigest()
    Path("p.csv").write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n")
    Path(".gitattributes").write_text("*.csv filter=lfs -text\n")
    commit()
    # As `git lfs install --local` and a checkout leave it.
    for key, value in {"clean": "git-lfs clean -- %f", "process": "git-lfs filter-process", "required": "true"}.items():
        git("config", f"filter.lfs.{key}", value)
    assert reportgen.build(saved(OLD, "p.csv")).provenance.dirty is False
    assert reportgen.build(saved(NEW, "p.csv")).provenance.dirty is True


def test_a_batch_on_a_cluster_goes_by_the_users_folder(cluster, tmp_path, expected):
    with Client(cluster, set_as_default=False) as client:
        client.run(os.chdir, tmp_path)  # outside the repository
    saved(OLD, "sub/old.csv")
    head = commit()
    more = ["--baseline", "git:HEAD:./sub/old.csv", "--scheduler", cluster.scheduler_address]
    cli("batch", saved(NEW, "../new.csv"), "-o", "../site", *more)
    report = reportgen.Report.load("../site/models/new.json")
    assert (gain(report), report.provenance.commit, report.provenance.dirty) == (expected, head, False)


def test_a_shallow_clone_says_how_to_deepen_it(monkeypatch):
    saved(OLD, "p.csv")
    first, _ = commit(), commit()
    git("clone", "--depth", "1", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    for revision in ("HEAD~1", first):
        with pytest.raises(ReportError, match="clone is shallow"):
            reportgen.build("p.csv", baseline=f"git:{revision}")


@pytest.mark.parametrize(
    ("baseline", "message"),
    [
        ("git:--output=made", "names no revision"),
        ("git:", "names no revision"),
        ("git:mian", "knows no revision 'mian'"),
        ("git:HEAD..HEAD", "knows no revision"),
        ("git:HEAD:new.csv", "no file new.csv at HEAD"),
        ("git:HEAD:link.csv", "is a link"),
        ("git:HEAD:big.csv", "kept by DVC"),
        ("git:HEAD:data/test/p.csv", "kept by DVC"),
        ("git:HEAD:model/out/p.csv", "kept by DVC"),
        ("git:HEAD:scores.csv", "kept by DVC"),
        ("git:HEAD:model/source/p.csv", "never committed"),
        ("git:HEAD:../p.csv", "outside the repository"),
    ],
)
def test_what_cannot_be_read_is_named(baseline, message):
    saved(OLD, "p.csv")
    Path("link.csv").symlink_to("p.csv")
    Path("big.csv.dvc").touch()
    Path("data.dvc").touch()
    Path("model").mkdir()
    Path("model/dvc.lock").write_text(DVC_LOCK)
    commit()
    with pytest.raises(ReportError, match=message):
        reportgen.build("p.csv", baseline=baseline)
    assert git("status", "--porcelain") == ""


def test_without_a_path_a_repository_or_git(monkeypatch):
    saved(OLD, "p.csv")
    commit()
    with pytest.raises(ReportError, match="Add the path"):
        reportgen.build(NEW, baseline="git:HEAD")
    with pytest.raises(ReportError, match="needs a git repository"):
        reportgen.build(saved(NEW, "../p.csv"), baseline="git:HEAD")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ReportError, match="needs git"):
        reportgen.build("p.csv", baseline="git:HEAD")
    assert reportgen.build("p.csv").provenance.commit is None


def test_provenance_records_the_commit_and_whether_the_tree_was_dirty():
    def recorded():
        provenance = reportgen.build("p.csv").provenance
        return provenance.commit, provenance.dirty

    saved(OLD, "p.csv")
    assert recorded() == (None, None)
    head = commit()
    Path("untracked.html").touch()
    assert recorded() == (head, False)
    saved(NEW, "p.csv")
    assert recorded() == (head, True)


def test_a_repositorys_own_settings_run_no_program():
    saved(OLD, "p.csv")
    Path(".gitattributes").write_text("*.csv filter=own\n")
    commit()
    git("config", "filter.own.clean", "touch ran; cat")
    git("config", "core.fsmonitor", "touch ran")
    os.utime("p.csv", (0, 0))
    assert reportgen.build("p.csv", baseline="git:HEAD").provenance.dirty is False
    assert not Path("ran").exists()
