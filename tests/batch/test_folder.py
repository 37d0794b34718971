"""What a batch wrote is current, and nothing else is touched."""

import json
import shutil
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster
from helpers import ROOT, binary, from_counts, saved
from PIL import Image

import reportgen
from reportgen import ReportError, workers
from reportgen.batch import stages
from reportgen.batch.discovery import discover
from reportgen.batch.folder import Folder, open_folder
from reportgen.batch.stages import Stages
from reportgen.settings import BatchOptions

pytestmark = pytest.mark.slow


def write(name, hits=40):
    return saved(from_counts(hits, 50 - hits, 50 - hits, hits, labels=(1, 0)), f"runs/{name}.csv")


def reports():
    return sorted(path.name for path in Path("site/models").iterdir())


def test_stale_documents_go_and_the_users_own_stay(run, capsys):
    for name in ("kept", "fails", "leaves"):
        write(name)
    run("runs")
    with open_folder(Path("site")) as folder:
        folder.write({"index.pdf": b"old", "models/kept.pdf": b"old"})
    page = Path("site/models/kept.html")
    original = page.read_text()
    page.write_text(original.replace("80.0%", "99.9%"))
    Path("site/models/notes.html").write_text("mine")
    Path("site/models/leaves.html").write_text(original + "<p>Signed off</p>")
    Path("runs/leaves.csv").unlink()
    Path("runs/fails.csv").write_text("y_true\n")
    run("runs")
    assert reports() == ["kept.html", "kept.json", "leaves.html", "notes.html"] and not Path("site/index.pdf").exists()
    assert "99.9%" not in page.read_text() and "also holds models/leaves.html" in capsys.readouterr().err


def test_a_folder_without_its_state_is_taken_over(run):
    shutil.copytree(ROOT / "tests/stored/0.2.0/leaderboard", "site")
    for name in ("stump.pdf", "mine.pdf"):
        shutil.copy(ROOT / "tests/stored/0.2.0/audit.pdf", f"site/models/{name}")
    run(str(write("new")))
    assert reports() == ["mine.pdf", "new.html", "new.json"]


def test_a_damaged_state_is_made_again_and_never_leads_outside(run):
    run(str(write("a")))
    Path("site/.reportgen/state.sqlite").write_text("damaged" * 100)
    with open_folder(Path("site")) as folder:
        folder.write({"../outside.html": b"mine"})
    run(str(write("b")))
    assert reports() == ["b.html", "b.json"] and Path("outside.html").exists()


def test_a_file_of_the_users_is_not_replaced(run):
    Path("site").mkdir()
    Path("site/index.md").write_text("# My site")
    with pytest.raises(ReportError, match=r"index\.md was not written by reportgen"):
        run(str(write("a")))
    assert Path("site/index.md").read_text() == "# My site"


def test_a_second_batch_is_refused_while_the_first_runs(run):
    with open_folder(Path("site")), pytest.raises(ReportError, match="Another batch is writing"):
        run(str(write("a")))


def test_an_input_beside_another_batchs_output_is_read(run):
    run(str(write("a")), output="old")
    shutil.copy("runs/a.csv", "old/b.csv")
    notes = []
    assert [each.label for each in discover(["old"], Path("site"), BatchOptions(), notes)] == ["b"]
    assert "3 files that another batch wrote" in notes[0]


@pytest.mark.parametrize("stacked", [{}, {"model_column": "model"}])
def test_a_file_that_changes_is_never_stored_under_its_old_digest(run, monkeypatch, stacked):
    def write_a(hits):
        saved(from_counts(hits, 50 - hits, 50 - hits, hits, labels=(1, 0)) | {"model": "a"}, "runs/a.csv")

    write_a(40)
    with monkeypatch.context() as patch:
        patch.setattr(Stages, "reuse", lambda *_: write_a(30))  # between the key and the reading
        assert "changed while" in run("runs", positive="1", **stacked)["models"][0]["error"]
    write_a(40)
    assert run("runs", positive="1", **stacked)["models"][0]["metrics"]["accuracy"]["value"] == 0.8


def test_each_models_reference_counts_in_what_is_reusable(run, capsys):
    write("a"), write("b")
    shutil.copytree("runs", "before")
    run("runs", reference="before/{model}.csv")
    shutil.copy(write("other", 45).rename("other.csv"), "before/b.csv")
    run("runs", reference="before/{model}.csv")
    assert "Built 1/1: b" in capsys.readouterr().err
    assert reportgen.Report.load("site/models/b.json").reference.metrics["accuracy"].value == 0.9


@pytest.mark.parametrize("stacked", [{}, {"model_column": "model"}])
def test_a_picture_that_appears_or_changes_is_shown(run, capsys, stacked):
    def shown():
        run("runs/a.csv", image="photo", **stacked)
        return list(reportgen.Report.load("site/models/a.json").pictures.thumbnails.values())

    saved(from_counts(9, 1, 0, 10) | {"photo": "x.png", "model": "a"}, "runs/a.csv")
    assert shown() == []
    Image.new("L", (2, 2)).save("runs/x.png")
    (first,) = shown()
    assert "unchanged" not in capsys.readouterr().err
    assert shown() == [first] and "unchanged" in capsys.readouterr().err
    Image.new("L", (2, 2), 255).save("runs/x.png")
    assert shown() not in ([], [first])


def test_a_changed_cost_column_is_noticed_in_the_truth_file_too(run):
    rows = from_counts(8, 1, 2, 9, labels=(1, 0))
    saved({"id": range(20), "y_pred": rows["y_pred"]}, "runs/a.csv")
    for amount in (10, 30):
        saved({"id": range(20), "y_true": rows["y_true"], "amount": amount}, "truth.csv")
        (model,) = run("runs", truth_file="truth.csv", cost_fp=1, cost_fn="amount")["models"]
        assert model["metrics"]["cost"]["value"] == pytest.approx((1 + 2 * amount) / 20)


@pytest.mark.parametrize(("loss", "words"), [("scheduler", "stopped answering"), ("workers", "has no worker")])
def test_a_lost_cluster_leaves_an_index_and_a_run_that_resumes(run, monkeypatch, capsys, loss, words):
    for name in "abcd":
        write(name)
    monkeypatch.setattr(workers, "_FOR_ANOTHER_WORKER", 0.2)
    monkeypatch.setattr(workers, "_LOOK_EVERY", 0.1)
    monkeypatch.setattr(workers, "_TO_ANSWER", 2)
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),  # or closing the worker waits for its scheduler
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp://", **settings) as cluster,
    ):
        pending, write_documents = [cluster.scheduler if loss == "scheduler" else cluster.workers[0]], Folder.write

        def write_and_lose(folder, documents):
            write_documents(folder, documents)
            if pending:
                cluster.sync(pending.pop().close)

        monkeypatch.setattr(Folder, "write", write_and_lose)
        with pytest.raises(ReportError, match=words):
            run("runs", scheduler=cluster.scheduler_address, positive="1")
    done = sum(model["error"] is None for model in json.loads(Path("site/index.json").read_text())["models"])
    assert 0 < done < 4 and all(model["rank"] for model in run("runs", positive="1")["models"])
    assert f"{done} of 4 models are unchanged" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{}, {"threshold": "best-f1", "rank_by": "f1", "cluster": "site"}])
def test_kept_rows_and_rows_read_again_give_the_same_tests(run, monkeypatch, options):
    for model in range(3):
        frame = binary(model=model).assign(id=range(400), site=list(range(40)) * 10)
        saved(frame.sample(frac=1, random_state=model), f"runs/m{model}.csv")
    kept = run("runs", **options)["models"]
    monkeypatch.setattr(stages, "_KEPT_BYTES", 0)
    assert kept[2]["against_leader"]["p_value"] and run("runs", output="again", **options)["models"] == kept
