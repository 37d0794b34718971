"""A program written against release 0.1.0 that uses its whole public API. Its data is synthetic."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import reportgen
from reportgen import Report, ReportError, ReportWarning, __version__, build

HERE = Path(__file__).resolve().parent
warnings.simplefilter("error", ReportWarning)
assert {"build", "Report", "ReportError", "ReportWarning", "__version__"} <= set(reportgen.__all__)
assert isinstance(__version__, str) and issubclass(ReportError, ValueError) and issubclass(ReportWarning, UserWarning)

# A path, with a settings file.
audit = build(HERE / "audit.csv", config=HERE / "audit.toml")
stored = Report.load(HERE / "audit.pdf")
assert isinstance(audit, Report) and audit.passed is False and stored.passed is False
assert [gate.passed for gate in audit.gates] == [gate.passed for gate in stored.gates]
for name, then in stored.metrics.items():
    now = audit.metrics[name]
    assert abs(now.value - then.value) < 1e-9 and now.low <= now.value <= now.high and now.method
    assert now.undefined is None and now.trivial == then.trivial
assert (audit.task, audit.positive, audit.rows, audit.format) == ("binary", "1", 1500, 1)
assert audit.verdict.level in ("sound", "caution", "unsound") and audit.verdict.headline and audit.verdict.summary
assert [result.counts.tp for result in audit.classes] == [result.counts.tp for result in stored.classes]
assert any(found.code == "class-imbalance" and found.acknowledged for found in audit.findings)
assert "region=north" in [group.label for group in audit.slices]
assert audit.comparison.paired and audit.comparison.differences["roc_auc"].p_value < 0.05
assert {"in-use", "best-f1", "youden", "min-recall", "max-fpr", "min-cost"} <= {p.label for p in audit.operating_points}
assert audit.provenance.inputs[0].sha256 == stored.provenance.inputs[0].sha256 and audit.card.owner == "Tests"
assert audit.limits.few_examples == 50 and audit.reading.rows_read == 1500 and audit.glossary["recall"].title
assert "Recall" in str(audit) and "Report" in repr(audit) and "<iframe" in audit._repr_html_()
assert {"scope", "label", "metric", "value", "low", "high"} <= set(audit.to_frame().columns)

# A DataFrame, with every other keyword.
frame = pd.read_csv(HERE / "audit.csv").rename(columns={"y_true": "bad", "y_score": "risk"})
frame["part"] = np.arange(len(frame)) % 3
spelt_out = build(
    frame, truth="bad", predicted="none", score={1: "risk"}, positive=1, threshold=0.3, classes=[0, 1], id="id",
    weight="w", fold="part", where={"region": ["north", "south"]}, drop_missing=True, pool=True, encoding="utf-8",
    decimal=".", date_format="%d/%m/%Y", label_separator="none", slice=["age", "region+part"], slice_bins=3,
    show="region", gate="recall >= 0.1", slice_gate=["accuracy >= 0.1"], fail_on="critical", ignore="few-examples",
    min_recall=0.5, min_precision=0.5, max_fpr=0.1, cost_fp=1, cost_fn=2, prevalence=0.01, confidence=0.9, seed=3,
    beta=0.5, partial_fpr=0.2, top_k=1, name="Named", title="Titled", audit=True, paper="letter",
    limits={"small_group": 5}, card={"owner": "Tests"},
)  # fmt: skip
assert spelt_out.passed and len(spelt_out.folds) == 3 and len(spelt_out.slices) == 9
assert (spelt_out.name, spelt_out.title, spelt_out.confidence) == ("Named", "Titled", 0.9)

# A dict of arrays, an Arrow table, truth kept apart, and each kind of baseline.
five = pd.read_csv(HERE / "five.csv")
arrays = {"y_true": five.y_true, "y_score": five.iloc[:, 1:].to_numpy()}
against_report = build(arrays, classes=np.array(list("abcde")), baseline=Report.load(HERE / "five.json"))
assert not against_report.comparison.paired and against_report.comparison.verdict == "indistinguishable"
apart = build(pa.table(five.iloc[:, 1:]), truth_file=five[["y_true"]], baseline=five.iloc[:, 1:])
assert apart.metrics["accuracy"].value == against_report.metrics["accuracy"].value
top = build(
    {"y_true": list("abcabc"), "y_pred": list("abcacb"), "sure": [0.9, 0.8, 0.7, 0.6, 0.5, 0.4]}, top_score="sure"
)
assert "ece" in top.metrics and "roc_auc_macro" not in top.metrics

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    frame.to_excel(folder / "book.xlsx", sheet_name="Scores", index=False)
    book = build(folder / "book.xlsx", sheet="Scores", truth="bad", score="risk", output=folder / "book.json")
    assert Report.load(folder / "book.json") == book
    paths = [folder / f"report.{suffix}" for suffix in ("html", "pdf", "json", "md", "csv", "xml")]
    book.save(*paths, templates=HERE / "templates", paper="letter")
    assert all(path.stat().st_size for path in paths) and Report.load(paths[1]).metrics == book.metrics
    assert "Our own section" in paths[0].read_text(encoding="utf-8")

try:
    build({"y_true": [0, 1]})
except ReportError as error:
    assert "--predicted" in str(error)
else:
    raise AssertionError("Data without predictions was accepted.")
print("The program ran.")
