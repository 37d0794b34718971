"""Globs and folders as the parts of one table, and their digests."""

import hashlib
from pathlib import Path, PureWindowsPath

import pandas as pd
import pytest
from helpers import binary, same, saved, values

import reportgen
from reportgen import ReportError
from reportgen.read.locations import record_of, stem
from reportgen.read.locations.folders import data_names, tables_in


def test_a_glob_is_the_table_of_its_matches():
    frames = [binary(60, seed=seed) for seed in range(3)]
    for seed, frame in enumerate(frames):
        saved(frame, f"runs/forest_{seed}.csv")
    saved(binary(60, seed=9), "runs/linear_0.csv")
    report = reportgen.build("runs/forest_*.csv")
    assert values(report.metrics) == same(reportgen.build(pd.concat(frames, ignore_index=True)).metrics)
    assert (report.name, report.provenance.inputs[0].name) == ("forest", "runs/forest_*.csv")


def test_a_glob_may_match_folders_whose_names_are_columns():
    for region in ("north", "south"):
        saved(binary(60), f"p[1]/region={region}/part-0.csv")
    Path("p[1]/region=north/_SUCCESS").touch()
    report = reportgen.build("p[1]/region=*", slice="region")
    assert [group.label for group in report.slices] == ["region=north", "region=south"]


def test_a_file_whose_name_looks_like_a_glob_comes_first():
    saved(binary(60), "p[1].csv")
    saved(binary(90), "p1.csv")
    assert reportgen.build("p[1].csv").rows == 60
    with pytest.raises(ReportError, match=r"no file that matches q\*\.csv"):
        reportgen.build("q*.csv")


@pytest.mark.parametrize(
    ("given", "name"),
    [("runs/*.csv", "runs"), ("runs/seed?.csv.gz", "seed"), ("s3://b/runs/*/p.csv", "runs"),
     ("https://u:pw@host/a/my%20p.csv.gz?sig=a/b", "my p"), ("runs:/abc/out/p.parquet", "p")],
)  # fmt: skip
def test_a_location_names_its_model(given, name):
    assert stem(given) == name


def test_no_output_lands_on_a_part_or_becomes_one():
    before = saved(binary(60), "elsewhere.csv").read_bytes()
    Path("runs").mkdir()
    Path("runs/a.csv").symlink_to("../elsewhere.csv")
    for given in ("runs", "runs/*.csv"):
        for target in ("elsewhere.csv", "runs/a.csv", "runs/new.csv"):
            with pytest.raises(ReportError, match="Cannot write"):
                reportgen.build(given, output=target)
    assert Path("elsewhere.csv").read_bytes() == before
    reportgen.build("runs/*.csv", output="runs/report.json")


ORDERED = ["B.csv", "a/z.csv", "a-b.csv", "a.csv", "é.csv"]  # as release 0.2.0 listed them on Linux


def test_a_folders_digest_is_that_of_its_listing():
    for seed, name in enumerate(ORDERED):
        saved(binary(20, seed=seed), f"parts/{name}")
    listing = "".join(f"{hashlib.sha256(Path('parts', name).read_bytes()).hexdigest()}  {name}\n" for name in ORDERED)
    assert record_of("parts").sha256 == hashlib.sha256(listing.encode()).hexdigest()


def test_windows_lists_parts_in_the_same_order():
    assert list(map(str, data_names(sorted(map(PureWindowsPath, ORDERED))))) == ORDERED


JOB = "0123456789abcdef" * 2


@pytest.mark.parametrize(
    ("names", "tables"),
    [
        ("part.0.parquet part.1.parquet", 1),
        ("data_0.parquet data_1.parquet", 1),
        ("000000_0 000001_0", 1),
        ("000000000000.csv.gz 000000000001.csv.gz", 1),
        ("test-00000-of-00002.parquet test-00001-of-00002.parquet", 1),
        (f"day=1/{JOB}-0.parquet day=2/{JOB}-0.parquet", 1),
        ("_SUCCESS day=1/part-0.parquet day=2/part-0.parquet", 1),
        ("a-00000-of-00001.csv b-00000-of-00001.csv", 2),
        ("seed0.csv seed1.csv", 2),
        ("depth=1/part-0.parquet depth=2/part-0.parquet", 2),
        ("_SUCCESS model=a/part-0.parquet model=b/part-0.parquet", 2),
    ],
)
def test_which_files_are_one_table(names, tables):
    for name in names.split():
        Path("runs/one", name).parent.mkdir(parents=True, exist_ok=True)
        Path("runs/one", name).touch()
    assert len(tables_in(Path("runs"))) == tables
