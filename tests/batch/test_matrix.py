"""Models by data sets."""

import csv
import json
import shlex
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import HOSTILE, amounts, binary, cli, from_counts, holm, pdf_pages, saved
from scipy import stats

import reportgen
from reportgen import ReportError
from reportgen.batch.candidates import Candidate
from reportgen.batch.discovery import discover
from reportgen.batch.mean_ranks import matrix_of
from reportgen.batch.ranking import Criterion
from reportgen.records import Estimate, MetricInfo
from reportgen.render.formats import Renderer
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.settings import BatchOptions
from reportgen.stats import across_datasets

PATTERN = "runs/{model}/{dataset}.csv"


def right(hits, rows=50):
    return pd.DataFrame(from_counts(hits, rows - hits, rows - hits, hits, labels=(1, 0)))


def by_label(records):
    return {record["label"]: record for record in records}


def matrix(table, metric="accuracy"):
    """From each model's figures, with None where it has none."""
    info = {metric: MetricInfo(title=metric, meaning="", formula="", family="labels")}
    heading = {"title": "", "created": "2025-01-01", "version": "", "confidence": 0.95, "glossary": info}
    boards, candidates = {}, []
    for number, figures in enumerate(zip(*table.values(), strict=True)):
        known = {model: value for model, value in zip(table, figures, strict=True) if value is not None}
        entries = [Entry(label=m, rank=1, report=m, metrics={metric: Estimate(value=v)}) for m, v in known.items()]
        boards[f"d{number}"] = Leaderboard(**heading, rank_by=metric, models=entries)
        candidates += [Candidate(model, Path(), f"d{number}") for model in known]
    return matrix_of(candidates, boards, Criterion(metric), BatchOptions(), [])


@pytest.mark.parametrize("seed", range(4))
def test_rank_tests_equal_scipy_and_counting(seed):
    table = np.random.default_rng(seed).normal(size=(4, 9)).round(0 if seed % 2 else 9)
    ranks = across_datasets.ranks_by_dataset(table)
    assert ranks.tolist() == stats.rankdata(-table, axis=0).tolist()
    assert across_datasets.friedman(ranks) == pytest.approx(tuple(stats.friedmanchisquare(*table)))
    differences = (table[0] - table[1])[table[0] != table[1]]
    sizes = stats.rankdata(abs(differences))
    sums = np.array(list(product((-1, 1), repeat=len(sizes)))) @ sizes
    expected = np.mean(abs(sums) >= abs(np.sign(differences) @ sizes))
    assert across_datasets.wilcoxon(table[0] - table[1]).p_value == pytest.approx(expected)


def test_very_many_data_sets_get_the_normal_approximation():
    differences = np.random.default_rng(0).normal(0.2, 1, 150)
    expected = stats.wilcoxon(differences, method="approx").pvalue
    assert across_datasets.wilcoxon(differences).p_value == pytest.approx(expected)


def test_standings_follow_wilcoxon_and_holm_and_a_loss_ranks_lowest_first():
    table = np.random.default_rng(1).uniform(0, 0.1, (3, 10)) + np.array([[0.1], [0.11], [0.4]])
    found = matrix(dict(zip("abc", table.tolist(), strict=True)), "brier")
    rows = table[["abc".index(row.label) for row in found.models]]
    expected = holm([stats.wilcoxon(a, b).pvalue for a, b in combinations(rows, 2)])
    assert [row.p_value for row in found.models[1:]] == pytest.approx(expected[:2])
    assert [row.standing for row in found.models] == ["leader", "indistinguishable", "behind"]
    assert (found.models[2].label, found.models[2].worst_dataset) == ("c", f"d{table[2].argmax()}")


@pytest.mark.parametrize(("datasets", "standing"), [(5, "untested"), (6, "behind")])
def test_too_few_data_sets_are_not_tested(datasets, standing):
    found = matrix({"a": [0.9] * datasets, "b": [0.8] * datasets})
    assert found.models[1].standing == standing
    assert ("too few data sets" in Renderer(found, None).summary()) == (standing == "untested")


@pytest.mark.parametrize(
    ("table", "means", "counted"),
    [
        ({"dodger": [0.9, None], "a": [0.8, 0.6], "b": [0.7, 0.5]}, {"a": 1, "b": 2}, 2),
        ({"a": [0.8, 0.9], "b": [0.9, None], "c": [0.8, None]}, {"b": 1, "a": 2.5, "c": 2.5}, 1),
        ({"a": [0.8, 0.9, None], "b": [0.7, None, 0.9], "c": [0.6, 0.5, 0.5]}, {"a": 1, "b": 2, "c": 3}, 1),
        ({"a": [0.8, None], "b": [None, 0.9]}, {}, 0),
    ],
)
def test_a_missing_result_is_never_averaged_over(table, means, counted):
    found = matrix(table)
    assert {row.label: row.mean_rank for row in found.ranked} == means and len(found.counted) == counted
    assert all(row.unranked for row in found.models if row.label not in means)
    assert "no file" in Renderer(found, None).markdown()


@pytest.mark.slow
def test_every_document_of_a_matrix(run):
    files = {("a", "iid"): right(45), ("b", "iid"): right(40), ("a", "ood"): right(40, 60), ("b", "ood"): right(50, 60)}
    for (model, dataset), frame in files.items():
        saved(frame, f"runs/{model}/{dataset}.csv")
    saved({"y_true": [1]}, "runs/c/iid.csv")
    index = run(PATTERN, rank_by="accuracy", gate="accuracy > 0.7")
    a, b, c = index["models"]
    assert (a["mean_rank"], a["worst_dataset"], a["failed_on"], b["passed"], c["rank"]) == (
        1.5,
        "ood",
        ["ood"],
        True,
        None,
    )
    cell = by_label(by_label(index["datasets"])["ood"]["models"])["b"]
    assert reportgen.Report.load(f"site/{cell['report']}.json").value("accuracy") == pytest.approx(50 / 60)
    assert (
        "datasets/ood/index.html" in Path("site/index.html").read_text() and Path("site/datasets/ood/index.md").exists()
    )
    rows = list(csv.DictReader(Path("site/index.csv").read_text().splitlines()))
    assert [row["gates_passed"] for row in rows] == ["True", "False", "True", "True", "", ""]
    assert "failed a gate on 'ood'" in Path("site/index.md").read_text()


@pytest.mark.slow
def test_names_stay_text_on_screen_and_on_paper(open_page):
    found = matrix({name: [0.5 + number / 10] * 8 for number, name in enumerate(HOSTILE)})
    renderer = Renderer(found, None)
    Path("m.html").write_text(renderer.html())
    Path("m.pdf").write_bytes(renderer.pdf())
    assert all(name in open_page("m.html").locator("main").inner_text() for name in HOSTILE[:2])
    assert "best mean rank" in pdf_pages("m.pdf")[0]


@pytest.mark.slow
def test_runs_are_folded_into_their_model_and_tested_as_recipes(run):
    for model, separation in {"a": 2, "b": 1}.items():
        for seed in range(3):
            saved(binary(200, separation=separation, model=seed), f"runs/{model}/seed{seed}.csv")
    a, b = run("runs/{model}/seed{repeat}.csv", rank_by="roc_auc")["models"]
    alone = reportgen.build("runs/b", repeat="file", baseline="runs/a")
    assert (a["label"], a["runs"], b["metrics"]["roc_auc"]["value"]) == ("a", 3, alone.value("roc_auc"))
    assert b["against_leader"] == pytest.approx(alone.comparison.differences["roc_auc"].model_dump())


@pytest.mark.slow
def test_a_batch_of_several_data_sets_gives_a_command_that_separates_them(run):
    for model, dataset in product(("big_net", "tree"), ("iid", "ood")):
        saved(right(30 + len(model), 50 if dataset == "iid" else 60), f"runs/{model}_{dataset}.csv")
    (note,) = run("runs", rank_by="f1")["notes"]
    command = shlex.split(note.partition("run: ")[2])
    assert command == ["reportgen", "batch", "runs/{model}_{dataset}.csv", "--rank-by", "f1", "-o", "site"]


@pytest.mark.slow
def test_a_dataset_column_is_mentioned_and_then_split(run):
    parts = [right(30 + n).assign(model=m, dataset=d) for n, (m, d) in enumerate(product("ab", ("iid", "ood")))]
    saved(pd.concat(parts), "p.csv")
    assert "--dataset-column dataset" in run("p.csv", model_column="model")["notes"][0]
    index = run("p.csv", model_column="model", dataset_column="dataset", rank_by="accuracy")
    figures = [model["metrics"]["accuracy"]["value"] for dataset in index["datasets"] for model in dataset["models"]]
    assert figures == [0.64, 0.6, 0.66, 0.62] and not Path("site/models").exists()


def found(*paths, files, **options):
    for name in files:
        saved(right(40), name)
    return [(c.label, c.dataset, len(c.files)) for c in discover(paths, Path("site"), BatchOptions(**options))]


def test_parameters_name_a_model_only_where_they_must():
    files = ["r/net/lr=0.1/x.csv", "r/net/lr=0.2/x.csv", "r/tree/lr=0.1/x.csv"]
    labels = [label for label, *_ in found("r/{model}/lr={lr}/{dataset}.csv", files=files)]
    assert labels == ["net_lr=0.1", "net_lr=0.2", "tree"]


def test_the_truth_that_a_pattern_matches_is_no_model():
    files = ["runs/a/x.csv", "runs/truth/x.csv"]
    assert found(PATTERN, files=files, truth_file="runs/truth/{dataset}.csv") == [("a", "x", 1)]


def test_a_manifest_and_folders_of_runs():
    files = ["a/1.csv", "a/2.csv", "b/1.csv"]
    saved({"path": files, "name": ["m", "m", "m"], "Data set": ["x", "x", "y"], "repeat": [1, 2, 1]}, "list.csv")
    assert found(files=files, manifest="list.csv") == [("m", "x", 2), ("m", "y", 1)]
    assert found("a", "b", files=files, repeat="file") == [("a", None, 2), ("b", None, 1)]


@pytest.mark.parametrize(
    ("paths", "options", "words"),
    [
        (["runs/*/{dataset}.csv"], {}, "Several models are named"),
        (["runs/a/{model}_{dataset}.csv"], {}, "can read x_y_z.csv as"),
        (["nowhere/{model}.csv"], {}, "No file matches"),
        ([PATTERN], {"dataset_column": "d"}, "Drop one"),
        ([PATTERN], {"truth_file": "t/{fold}.csv"}, "has only"),
        (["runs/a/{dataset}.csv", "runs/b"], {}, "Give every file one"),
        (["runs"], {"artifact": "p.csv"}, "mlflow:EXPERIMENT"),
        (["mlflow:trial"], {}, "needs --artifact"),
    ],
)
def test_what_does_not_fit_is_refused(paths, options, words):
    with pytest.raises(ReportError, match=words):
        found(*paths, files=["runs/a/x_y_z.csv", "runs/b/x_y_z.csv"], **options)


def test_the_worst_data_set_does_not_depend_on_units():
    for model, noise in (("a", 1), ("b", 2)):
        saved(amounts(noise=0.2 * noise) * 1000, f"runs/{model}/prices.csv")
        saved(amounts(noise=noise), f"runs/{model}/ages.csv")
    cli("batch", PATTERN, "-o", "site", "--jobs", "1")
    (found,) = Path("site").glob("*.json")
    leader = json.loads(found.read_text())["models"][0]
    assert leader["worst_dataset"] == "ages" and 4 < leader["worst_value"] < 8
