"""Runs in a real MLflow store on disk."""

import sys
from pathlib import Path

import pytest
from helpers import binary, saved

import reportgen
from reportgen import ReportError
from reportgen.read.locations import mlflow_runs, record_of
from reportgen.read.locations.mlflow_runs import runs_of

pytestmark = pytest.mark.slow


@pytest.fixture
def client(no_credentials, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "mlruns").as_uri())
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    import mlflow

    return mlflow.MlflowClient()


@pytest.fixture
def runs(client):
    """The ids of five runs. Two share a name, the fourth lacks the file, and the last is deleted."""
    experiment, ids = client.create_experiment("fraud"), []
    for depth, name in enumerate(["stump", "forest", "forest", "crashed", "deleted"]):
        ids.append(client.create_run(experiment, start_time=depth + 1, run_name=name).info.run_id)
        client.log_param(ids[-1], "depth", depth)
        if name != "crashed":
            client.log_artifact(ids[-1], saved(binary(80, separation=1 + depth, model=depth), "p.csv"), "out")
    client.delete_run(ids[-1])
    return ids


def test_a_runs_file_folder_or_glob(runs):
    report = reportgen.build(f"runs:/{runs[1]}/out/p.csv", baseline=f"runs:/{runs[0]}/out")
    assert (report.name, report.comparison.baseline) == ("forest", "stump")
    assert report.provenance.inputs[0].sha256 == record_of(saved(binary(80, separation=2, model=1), "p.csv")).sha256
    assert reportgen.build(f"runs:/{runs[1]}/*/*.csv").metrics == report.metrics


def test_an_experiments_runs_come_from_every_page(client, runs, monkeypatch):
    monkeypatch.setattr(mlflow_runs, "_PAGE", 3)
    found = runs_of("mlflow:fraud", "out/p.csv")
    assert [run.name for run in found] == ["stump", f"forest-{runs[1][:8]}", f"forest-{runs[2][:8]}", "crashed"]
    assert [run.parameters for run in found] == [{"depth": str(depth)} for depth in range(4)]
    assert [run.address for run in found] == [*(f"runs:/{run}/out/p.csv" for run in runs[:3]), None]
    assert runs_of(f"mlflow:{client.get_experiment_by_name('fraud').experiment_id}", "./out/p.csv") == found


def test_what_is_missing_is_named(runs):
    for address, message in {
        f"runs:/{runs[0]}/p.csv": "has no file 'p.csv'. Did you mean 'out/p.csv'",
        f"runs:/{runs[3]}/p.csv": "It logged no file",
        f"runs:/{'0' * 32}/p.csv": "knows no run",
        f"runs:/{runs[0]}": "names no file",
        "mlflow:fraud": "is an experiment",
    }.items():
        with pytest.raises(ReportError, match=message):
            reportgen.build(address)
    with pytest.raises(ReportError, match="Did you mean 'fraud'"):
        runs_of("mlflow:frod", "p.csv")


def test_no_store_is_made_by_looking_for_one(monkeypatch):
    with pytest.raises(ReportError, match="MLFLOW_TRACKING_URI"):
        reportgen.build("runs:/abc/p.csv")
    assert not list(Path().iterdir())


def test_a_server_that_denies_access(web, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter2@{web.host}")
    web.pages["/api/2.0/mlflow/runs/get"] = 401, {}, b"Sign in"
    with pytest.raises(ReportError, match="MLflow denied access"):
        reportgen.build("runs:/abc/p.csv")


def test_a_report_is_logged_back_to_its_run(client, runs):
    reportgen.build(f"runs:/{runs[0]}/out/p.csv", output=["report.html", "report.json"])
    client.log_artifact(runs[0], "report.json", "evaluation")
    later = reportgen.build(f"runs:/{runs[1]}/out/p.csv", baseline=f"runs:/{runs[0]}/evaluation/report.json")
    assert not later.comparison.paired


def test_a_run_on_s3_names_the_client_that_is_missing(client, web, monkeypatch):
    monkeypatch.setenv("MLFLOW_S3_ENDPOINT_URL", f"http://{web.host}")
    monkeypatch.setitem(sys.modules, "boto3", None)
    run = client.create_run(client.create_experiment("remote", artifact_location="s3://bucket/runs"))
    with pytest.raises(ReportError, match=r"pip install boto3\.$"):
        reportgen.build(f"runs:/{run.info.run_id}/p.csv")


def test_a_folder_of_runs_names_the_setting_that_opens_it(tmp_path, monkeypatch):
    if not hasattr(pytest.importorskip("mlflow.environment_variables"), "MLFLOW_ALLOW_FILE_STORE"):
        pytest.skip("this MLflow opens such a folder anyway")
    (tmp_path / "mlruns").mkdir()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "mlruns").as_uri())
    with pytest.raises(ReportError, match="only with MLFLOW_ALLOW_FILE_STORE=true"):
        reportgen.build("runs:/abc/p.csv")
