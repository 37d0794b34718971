import csv
import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import HOSTILE, binary, cli, holm, multiclass, pdf_pages, saved
from sklearn import metrics as sk

from reportgen import Report, build

pytestmark = pytest.mark.slow

MODELS = {"good": binary(600, 0.1, 2.5), "twin": binary(600, 0.1, 2.5, model=1), "poor": binary(600, 0.1, 0.8)}
PRECISIONS = {name: sk.average_precision_score(frame.y_true, frame.y_score) for name, frame in MODELS.items()}


def batch(*arguments, status=0):
    cli("batch", *arguments, "-o", "site", "--jobs", "1", status=status)
    index = json.loads(Path("site/index.json").read_text())
    return index, {model["label"]: model for model in index["models"]}


def precisions(models):
    return pytest.approx({label: model["metrics"]["average_precision"]["value"] for label, model in models.items()})


def test_ranking_tests_and_documents(open_page):
    for name, frame in MODELS.items():
        saved(frame, f"runs/{name}.csv")
    saved(binary(300, 0.1, 6), "runs/easier.csv")
    Path("runs/broken.csv").write_text("y_true,y_score\n1,0.5\n0,oops\n1,0.7\n")
    index, models = batch("runs", "--pdf", "--gate", "roc_auc > 0.9", status=2)

    order = sorted(PRECISIONS, key=PRECISIONS.get, reverse=True)
    assert index["rank_by"] == "average_precision" and "imbalanced" in index["rank_reason"]
    assert [models[name]["rank"] for name in (*order, "easier", "broken")] == [1, 2, 3, None, None]
    assert [models[name]["standing"] for name in order] == ["leader", "indistinguishable", "behind"]
    assert "different rows" in models["easier"]["unranked"] and "line 3" in models["broken"]["error"]

    alone = [build(MODELS[n], baseline=MODELS[order[0]]).comparison.differences["average_precision"] for n in order[1:]]
    assert [models[n]["against_leader"]["p_value"] for n in order[1:]] == pytest.approx(
        holm([d.p_value for d in alone] + [1])[:2]
    )

    assert "Trivial" in pdf_pages("site/index.pdf")[0] and Report.load("site/models/poor.pdf").name == "poor"
    assert "](models/good.html)" in Path("site/index.md").read_text()
    assert len(list(csv.DictReader(Path("site/index.csv").read_text().splitlines()))) == 5

    page = open_page("site/index.html")
    names = page.locator("#leaderboard tbody a[href$='.html']:visible")
    assert names.all_inner_texts() == order
    assert all(Path("site", link.get_attribute("href")).exists() for link in page.locator("a[href^=models]").all())
    for expected in (order, order[::-1]):
        page.get_by_role("button", name="Average precision").click()
        assert names.all_inner_texts() == expected
    page.get_by_label("Filter").fill("TWI")
    assert names.all_inner_texts() == ["twin"]


def test_one_long_file():
    path = saved(
        pd.concat(f.assign(run=n, id=f.index) for n, f in MODELS.items()).sample(frac=1, random_state=0), "p.csv"
    )
    _, models = batch(path, "--model-column", "run")
    assert precisions(models) == PRECISIONS and all(model["rank"] for model in models.values())
    assert "Verified" in cli("verify", "site/models/twin.json", path)


def test_one_wide_file_with_a_truth_file_and_a_failed_gate():
    wide = saved({"id": range(600)} | {name: frame.y_score for name, frame in MODELS.items()}, "p.csv")
    truth = saved(MODELS["good"].assign(id=range(600))[["id", "y_true"]][::-1], "t.csv")
    each = [f"--each={name}" for name in MODELS]
    _, models = batch(wide, *each, "--truth-file", truth, "--gate", "roc_auc > 0.9", status=1)
    assert precisions(models) == PRECISIONS and not models["poor"]["gates"][0]["passed"]


def test_names_from_a_manifest_stay_text_and_inside_the_folder(open_page):
    names = ["../../escape", HOSTILE[0], "A", "a"]
    saved(MODELS["good"], "in/p.csv")
    saved({"Name": names, "Path": "p.csv", "k": [1, 2, 3, 4], "Training time": "3 s"}, "in/manifest.csv")
    _, models = batch("--manifest", "in/manifest.csv", "--sweep", "k")
    assert list(models) == names and {model["rank"] for model in models.values()} == {1}
    assert len({path.name.lower() for path in Path("site/models").glob("*.html")}) == 4
    assert len(list(Path.cwd().parent.glob("escape*"))) == 0 and len(list(Path().iterdir())) == 2
    text = open_page("site/index.html").locator("main").inner_text()
    assert HOSTILE[0] in text and "Metrics against k" in text and "3 s" in text


def test_one_stem_in_two_folders_and_the_output_is_never_read():
    for k, folder in enumerate("ab"):
        saved(multiclass(model=k), f"{folder}/p.csv")
    saved(multiclass(model=2), "knn_k=3.csv")
    for _ in range(2):
        index, models = batch(".", "--sweep", "k")
        assert set(models) == {"a/p", "b/p", "knn_k=3"} and index["rank_by"] == "f1_macro"
    assert models["knn_k=3"]["parameters"] == {"k": "3"}


def test_all_models_get_one_positive_class():
    truth = MODELS["good"].y_true.map({0: "ham", 1: "spam"})
    for name in "ab":
        saved({"y_true": truth, "p_spam": MODELS["good"].y_score}, f"{name}.csv")
    saved({"y_true": truth, "p_ham": 1 - MODELS["good"].y_score}, "c.csv")
    index, models = batch("*.csv")
    assert index["positive"] == "spam" and precisions(models) == dict.fromkeys("abc", PRECISIONS["good"])
