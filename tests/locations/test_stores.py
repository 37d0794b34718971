"""Buckets and web servers."""

import gzip
import hashlib
import json
import socket
import sys
import traceback
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import binary, cli, same, saved, values

import reportgen
from reportgen import ReportError
from reportgen.addresses import shown
from reportgen.analyses.measurement import measure_dataset
from reportgen.read.dataset import open_dataset
from reportgen.read.locations import Copies, buckets, matches, record_of, tables_at
from reportgen.read.sources import open_input
from reportgen.read.survey.reader import no_progress
from reportgen.settings import Options, resolve
from reportgen.workers import open_workers

pytestmark = pytest.mark.slow
FRAME = binary(120).assign(id=range(120))
TEXT = FRAME.to_csv(index=False).encode()
PACKED = gzip.compress(TEXT, mtime=0)
SIGNED = "?X-Amz-Signature=hunter2%2Fa%3Ab&next=a/b.parquet"


@pytest.fixture(scope="module")
def expected():
    return same(reportgen.build(FRAME).metrics)


def write_parts(folder):
    for number, region in enumerate(("north", "south")):
        (folder / f"region={region}").mkdir(parents=True)
        FRAME[60 * number : 60 * number + 60].to_parquet(folder / f"region={region}/part-0.parquet", index=False)
    (folder / "_SUCCESS").touch()


def refusal(data, **options):
    """The message, and that nothing was lost or given away."""
    Path("report.json").write_text("earlier")
    with pytest.raises(ReportError) as failure:
        reportgen.build(data, output="report.json", **options)
    assert Path("report.json").read_text() == "earlier"
    assert "hunter" + "2" not in "".join(traceback.format_exception(failure.value))
    return str(failure.value)


@pytest.mark.parametrize(
    ("address", "safe"),
    [
        ("https://me:p@ss@host/p.csv?sig=1#token", "https://host/p.csv"),
        ("https://token@host:8080/a@b.csv?to=a@b", "https://host:8080/a@b.csv"),
        ("http://host:80/a@b.csv", "http://host:80/a@b.csv"),
        ("http://[::1]:80/a@b.csv", "http://[::1]:80/a@b.csv"),
        ("s3://KEY:se/cr?et@bucket/p#1.csv?sig=2&versionId=a/1&token=3", "s3://bucket/p#1.csv?versionId=a/1"),
        ("s3://bucket/fold?/k=1/p?.csv", "s3://bucket/fold?/k=1/p?.csv"),
        ("abfss://prod@account.dfs.core.windows.net/p.csv?sv=1", "abfss://prod@account.dfs.core.windows.net/p.csv"),
        ("abfss://prod:key@account/p.csv", "abfss://account/p.csv"),
        ("https://host/app;jsessionid=A.1/p.csv;jsessionid=B?x=1", "https://host/app/p.csv"),
        ("runs/p?.csv", "runs/p?.csv"),
    ],
)
def test_an_address_is_shown_without_its_secrets(address, safe):
    assert shown(address) == safe


@pytest.mark.parametrize(
    "name",
    ["p.csv", "a b/p[1].csv.gz", "parts", "parts/", "parts/*/*.parquet", "parts/region=*", "parts/*/part-?.parquet"],
)
def test_a_bucket_gives_what_the_disk_gives(bucket, name, expected):
    write_parts(bucket.folder / "parts")
    for path in ("p.csv", "a b/p[1].csv.gz", "parts-old/part-0.csv"):
        saved(FRAME, bucket.folder / path)
    report = reportgen.build(f"{bucket.address}/{name}", slice="region" if "parts" in name else None)
    assert values(report.metrics) == expected
    assert report.provenance.inputs[0] == record_of(bucket.folder / name).model_copy(
        update={"address": f"{bucket.address}/{name}"}
    )


def test_every_input_may_be_remote_and_keeps_its_secrets(bucket, web):
    web.pages["/truth"] = 200, {}, FRAME[["id", "y_true"]].to_csv(index=False).encode()
    web.pages["/dev.csv"] = 200, {}, TEXT
    saved(FRAME.drop(columns="y_true"), bucket.folder / "p.csv")
    reportgen.build(FRAME, output=bucket.folder / "old.json")
    others = {
        "truth_file": f"http://someone:hunter2@{web.host}/truth{SIGNED}",
        "reference": f"http://{web.host}/dev.csv{SIGNED}",
        "baseline": f"{bucket.address}/old.json",
    }
    report = reportgen.build(f"{bucket.address}/p.csv", output=["r.json", "r.html"], **others)
    assert (report.rows, report.reference.rows, report.comparison.baseline) == (120, 120, "old")
    assert web.asked == [f"/truth{SIGNED}", f"/dev.csv{SIGNED}"]
    flags = [f"--{name.replace('_', '-')}={address}" for name, address in others.items()]
    said = cli("verify", "r.json", f"{bucket.address}/p.csv", *flags)
    assert said.startswith("Verified")
    said += cli("inspect", others["reference"], flags[0], "--truth=y_true")
    assert f"reportgen build http://{web.host}/dev.csv " in said
    for text in (said, Path("r.json").read_text(), Path("r.html").read_text()):
        assert not any(secret in text for secret in ("hunter2", "someone", "X-Amz"))


def test_a_missing_object_and_a_denied_request(bucket, monkeypatch):
    import s3fs

    saved(FRAME, bucket.folder / "p.csv")
    saved(FRAME, bucket.folder / "notes/README.md")
    assert refusal(f"{bucket.address}/q.csv") == f"There is no file {bucket.address}/q.csv. Check the address."
    assert "There is no file" in refusal("s3://no-such-bucket/p.csv")
    assert "There is no file" in refusal(f"{bucket.address}/p.csv{SIGNED}")
    assert "no file that matches" in refusal(f"{bucket.address}/q*.csv")
    assert "holds no data files" in refusal(f"{bucket.address}/notes")
    assert "holds a key" in refusal(bucket.address.replace("//", "//key:hunter2/x@") + "/p.csv")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    s3fs.S3FileSystem.clear_instance_cache()
    assert "access was denied" in refusal(f"{bucket.address}/p.csv")


@pytest.mark.parametrize("given", ["lake", "lake/table", "lake/table/region=north", "lake/table/*/*.parquet"])
def test_a_delta_table_in_a_bucket_is_refused(bucket, given):
    write_parts(bucket.folder / "lake/table")
    saved(FRAME, bucket.folder / "lake/table/_delta_log/0.json")
    assert "table is a Delta table" in refusal(f"{bucket.address}/{given}")


@pytest.mark.parametrize(("given", "written"), [("p.csv", "p.csv"), ("", "q.csv")])
def test_an_object_that_changes_while_it_is_fetched(bucket, monkeypatch, given, written):
    def download_and_write(self, targets):
        download(self, targets)
        saved(FRAME[::-1], bucket.folder / written)

    download = buckets.Bucket.download
    monkeypatch.setattr(buckets.Bucket, "download", download_and_write)
    saved(FRAME, bucket.folder / "p.csv")
    assert "changed while" in refusal(f"{bucket.address}/{given}")


def test_the_tables_and_matches_in_a_bucket(bucket):
    write_parts(bucket.folder / "runs/spark")
    for name in ("a.csv", "b.csv", "dask/0.part", "dask/1.part"):
        saved(FRAME, bucket.folder / "runs" / name)

    def names(addresses):
        return [address.removeprefix(f"{bucket.address}/runs/") for address in addresses]

    for found in (tables_at(f"{bucket.address}/runs"), matches(f"{bucket.address}/runs/*")):
        assert names(found) == ["a.csv", "b.csv", "dask", "spark"]
    for pattern in ("*.csv", "?.csv"):
        assert names(tables_at(f"{bucket.address}/runs/{pattern}")) == ["a.csv", "b.csv"]


def test_workers_fetch_their_own_parts(bucket, expected):
    write_parts(bucket.folder / "parts")
    options = resolve(Options, {})
    with ExitStack() as cleanup, open_workers("local", 1) as workers:
        found = open_input(f"{bucket.address}/parts", options, cleanup)
        for file in found.located.files:
            file.path.unlink()  # as on another machine
        dataset = open_dataset(found.source, None, options, workers=workers)
        assert values(measure_dataset(dataset, options, workers, no_progress).results.metrics) == expected
        FRAME[:60].to_parquet(bucket.folder / "parts/region=south/part-0.parquet")
        with pytest.raises(ReportError, match=r"south/part-0\.parquet changed while"):
            measure_dataset(dataset, options, workers, no_progress)


@pytest.mark.parametrize(
    ("path", "headers", "body"),
    [
        ("/download", {}, FRAME.to_parquet()),
        ("/download", {}, gzip.compress(TEXT)),
        ("/p.csv", {"Content-Encoding": "gzip"}, gzip.compress(TEXT)),
        ("/p.csv.gz", {"Content-Encoding": "gzip"}, gzip.compress(TEXT)),
    ],
    ids=["parquet", "packed", "packed on the way", "labelled as packed"],
)
def test_a_web_server_may_name_and_pack_as_it_likes(web, expected, path, headers, body):
    web.pages.update({"/latest": (302, {"Location": path}, b""), path: (200, headers, body)})
    for given in (path, "/latest"):
        assert values(reportgen.build(f"http://{web.host}{given}").metrics) == expected


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ((404, {}, b""), "There is no file"),
        ((403, {}, b""), "access was denied"),
        ((503, {"Retry-After": 0}, b""), "status 503"),
        ((206, {"Content-Range": f"bytes 0-899/{len(TEXT)}"}, TEXT[:900]), "only a part"),
        ((200, {"Content-Length": len(TEXT)}, TEXT[: TEXT.index(b"\n", 900) + 1]), "connection dropped"),
        ((200, {}, b"<!DOCTYPE html><title>Sign in</title>"), "is a web page"),
        ((302, {"Location": f"/p.csv{SIGNED}"}, b""), "Cannot read"),
    ],
    ids=["missing", "denied", "down", "piece", "dropped", "page", "loop"],
)
def test_a_web_server_that_fails(web, page, message):
    web.pages["/p.csv"] = page
    assert message in refusal(f"http://me:hunter2@{web.host}/p.csv{SIGNED}")


@pytest.mark.parametrize(("name", "stored"), [("p.csv.gz", PACKED), ("p.csv", TEXT)], ids=["as stored", "on the way"])
def test_the_digest_is_that_of_the_file_however_it_travels(web, name, stored):
    web.pages[f"/{name}"] = 200, {"Content-Encoding": "gzip"}, PACKED
    assert record_of(f"http://{web.host}/{name}").sha256 == hashlib.sha256(stored).hexdigest()


def test_a_redirect_to_a_signed_link_is_followed_as_it_is_spelt(web):
    web.pages.update({"/latest": (302, {"Location": f"/a%7Eb.csv{SIGNED}"}, b""), "/a%7Eb.csv": (200, {}, TEXT)})
    assert record_of(f"http://{web.host}/latest").size == len(TEXT)
    assert web.asked == ["/latest", f"/a%7Eb.csv{SIGNED}"]


def test_a_busy_server_is_asked_again(web, monkeypatch):
    pauses = []

    def recover(seconds):
        pauses.append(seconds)
        web.pages["/p.csv"] = (429, {"Retry-After": 7}, b"") if len(pauses) == 1 else (200, {}, TEXT)

    monkeypatch.setattr(buckets, "sleep", recover)
    web.pages["/p.csv"] = 503, {}, b""
    assert record_of(f"http://{web.host}/p.csv").size == len(TEXT) and pauses == [0.5, 7]


def test_a_session_in_the_path_is_sent_and_not_recorded(web):
    web.pages["/p.csv;jsessionid=hunter2"] = 200, {}, TEXT
    address = f"http://{web.host}/p.csv;jsessionid=hunter2"
    report = reportgen.build(address, baseline=address)
    assert report.name == "p" and "hunter2" not in report.model_dump_json()


def test_a_version_of_an_object_is_fetched_and_recorded(web, monkeypatch):
    import s3fs

    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{web.host}")
    s3fs.S3FileSystem.clear_instance_cache()
    web.pages["/bucket/p.csv"] = 200, {"ETag": '"1"'}, TEXT
    web.allow_head()
    record = record_of("s3://bucket/p.csv?versionId=v1")
    assert (record.name, record.address) == ("p.csv", "s3://bucket/p.csv?versionId=v1")
    assert set(web.asked) == {"/bucket/p.csv?versionId=v1"}


def test_a_batch_fetches_each_file_once(web):
    web.pages["/truth.csv"] = 200, {}, FRAME[["id", "y_true"]].to_csv(index=False).encode()
    for name in "ab":
        web.pages[f"/{name}.csv"] = 200, {}, FRAME.drop(columns="y_true").to_csv(index=False).encode()
    a, b, truth = (f"http://{web.host}/{name}.csv" for name in ("a", "b", "truth"))
    Path("copies").mkdir()
    cli("batch", a, b, "--truth-file", truth, "-o", "site", "--jobs", 1, env={"TMPDIR": str(Path("copies").absolute())})
    assert sorted(web.asked) == ["/a.csv", "/b.csv", "/truth.csv"] and not list(Path("copies").iterdir())
    assert json.loads(Path("site/index.json").read_text())["models"][1]["standing"] == "indistinguishable"


def test_a_worker_that_cannot_see_a_batchs_copy_fetches_its_own(web):
    web.pages["/p.csv"] = 200, {}, TEXT
    address = f"http://{web.host}/p.csv"
    with ExitStack() as cleanup:
        copies = Copies(cleanup)
        copies.locate(address, cleanup).files[0].path.unlink()
        assert copies.for_worker([address]).locate(address, cleanup).files[0].path.read_bytes() == TEXT


def test_a_server_that_is_silent_or_not_there(monkeypatch):
    monkeypatch.setattr(buckets, "_PATIENCE", 0.2)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{own.getsockname()[1]}/p.csv{SIGNED}"
        assert "Cannot connect" in refusal(address)
        own.listen()
        assert "did not answer in time" in refusal(address)


def test_a_store_without_its_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gcsfs", None)
    monkeypatch.setitem(sys.modules, "mlflow", None)
    assert "pip install '.[gcs]'" in refusal("gs://bucket/p.csv")
    assert "pip install '.[mlflow]'" in refusal("runs:/abc/p.csv")
    assert "'s4' is no kind of store" in refusal("s4://bucket/p.csv")


def test_a_file_address_is_a_path(expected):
    address = saved(FRAME, "my p.csv").absolute().as_uri()
    report = reportgen.build(address)
    assert (values(report.metrics), report.provenance.inputs[0].address) == (expected, None)
    with pytest.raises(ReportError, match="is an input"):
        reportgen.build(address, output="my p.csv")
