import re
import subprocess
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pypdf
import pytest
from helpers import ROOT, binary, cli, from_counts, multiclass, pdf_pages, saved, tool

import reportgen
from reportgen import Report, ReportWarning

pytestmark = pytest.mark.slow


def test_page_one_tells_the_truth_about_a_useless_model():
    reportgen.build(from_counts(0, 0, 5, 95), paper="letter").save("r.pdf")
    first, second, *others = pdf_pages("r.pdf")
    assert "never predicts 'sick'" in first and "95% accuracy is what always answering 'healthy' gets" in first
    assert "Headline metrics" in first and f"Page 1 of {len(others) + 2}" in first
    assert "Contents" in first + second and "predicted labels only" in first + second
    assert list(pypdf.PdfReader("r.pdf").pages[0].mediabox) == [0, 0, 612, 792]


def test_the_summary_stays_one_page_with_many_findings():
    frame = binary(900, 0.02, 1, decimals=3).assign(id=lambda f: f.index // 2, y_score=lambda f: f.y_score / 9)
    frame.loc[0, "y_true"] = None
    report = reportgen.build(frame, baseline=frame, name="a long name " * 9, gate=["recall > 0.5"] * 4, threshold=0.9)
    report.save("r.pdf")
    pages = pdf_pages("r.pdf")
    assert len(report.findings) >= 7 and pages[1].startswith("Contents")
    assert all(finding.title in " ".join(pages[:2]) for finding in report.findings)


def test_an_audit_is_archival_tagged_and_holds_its_report(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")  # veraPDF's run is short
    frame = binary(4000, 0.05, 2.5).replace({"y_true": {0: "genuine", 1: "fraud"}})
    path = saved(frame.assign(channel=list("abcd") * 1000, region=list("vwxyz") * 800, amount=1), "p.csv")
    report = reportgen.build(path, config=ROOT / "examples" / "audit" / "audit.toml")
    report.save("r.pdf")
    reader, pages = pypdf.PdfReader("r.pdf"), pdf_pages("r.pdf")
    assert Report.load("r.pdf") == report and len(pages) <= 15
    assert reader.outline and reader.root_object["/MarkInfo"]["/Marked"]
    assert not any(page.images for page in reader.pages), "charts are vectors"
    assert report.provenance.inputs[0].sha256 in " ".join(pages)
    assert str(ROOT) not in report.model_dump_json() and str(Path.cwd()) not in report.model_dump_json()
    verdict = subprocess.run([tool("verapdf"), "--flavour", "3u", "r.pdf"], capture_output=True, text=True)
    assert 'isCompliant="true"' in verdict.stdout, verdict.stdout + verdict.stderr


def test_nothing_leaves_the_page_and_no_heading_is_stranded():
    frame = multiclass(900, [f"{'unbroken' * 9}{number}" for number in range(12)]).assign(g=list("abc") * 300)
    reportgen.build(frame, slice="g", baseline=frame).save("r.pdf")
    words = subprocess.check_output([tool("pdftotext"), "-bbox", "r.pdf", "-"], text=True)
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', words))) < 595.3 - 44  # A4, less its margin
    titles = [item.title for item in pypdf.PdfReader("r.pdf").outline[1] if not isinstance(item, list)]
    for page in pdf_pages("r.pdf"):
        assert not page.rpartition(" Model evaluation: model")[0].endswith(tuple(titles))


def test_the_same_input_gives_the_same_bytes():
    path = saved(binary().assign(g=list("ab") * 200), "p.csv")
    suffixes = ("pdf", "html", "json", "md", "csv", "xml")
    for run in "12":
        outputs = [f"--output={run}.{suffix}" for suffix in suffixes]
        environment = {"SOURCE_DATE_EPOCH": "1700000000", "PYTHONHASHSEED": run}
        cli("build", path, "--slice", "g", "--baseline", path, *outputs, env=environment)
    assert [s for s in suffixes if Path(f"1.{s}").read_bytes() != Path(f"2.{s}").read_bytes()] == []
    assert Report.load("1.pdf").provenance.created == "2023-11-14T22:13:20Z"


def test_missing_glyphs_are_warned_of():
    with pytest.warns(ReportWarning, match="fonts lack.*10FFFD"):
        reportgen.build(from_counts(5, 1, 1, 9, ("a\U0010fffd", "b"))).save("r.pdf")


def test_only_data_urls_are_loaded():
    requests = []

    class Recorder(SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path("own").mkdir()
        Path("local.css").write_text("h1::after { content: 'LOADED' }")
        addresses = Path("local.css").absolute().as_uri(), f"http://127.0.0.1:{server.server_port}/a.css"
        Path("own/summary.html").write_text(
            "<h1>x</h1>" + "".join(f'<link rel="stylesheet" href="{a}">' for a in addresses)
        )
        with pytest.warns(ReportWarning, match="only data: URLs"):
            reportgen.build(from_counts(5, 1, 1, 9), templates="own").save("r.pdf")
        server.shutdown()
    assert requests == [] and "LOADED" not in pdf_pages("r.pdf")[0]


def test_without_pango_the_other_formats_are_written():
    Path("stand-in").mkdir()
    Path("stand-in/weasyprint.py").write_text("raise OSError('cannot load library libpango-1.0-0')")
    said = cli("build", saved(binary(), "p.csv"), "-o", "r.pdf", "-o", "r.md", status=2, env={"PYTHONPATH": "stand-in"})
    assert re.search(r"Wrote r\.md, but no PDF.*To get it: .*pango", said) and Path("r.md").exists()


def test_labels_that_run_from_the_right_read_in_charts_as_in_tables():
    reportgen.build(multiclass(150, ("שלום", "مرحبا", "cat")), output="r.pdf")
    text = " ".join(pdf_pages("r.pdf"))
    assert text.count("שלום") > 6 and "םולש" not in text
