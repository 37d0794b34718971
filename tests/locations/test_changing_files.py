"""A digest is of the bytes that were evaluated, or the run stops."""

import os
from pathlib import Path

import pytest
from helpers import binary, saved

import reportgen
from reportgen import ReportError
from reportgen.api import report_on
from reportgen.read.locations import local
from reportgen.read.locations.local import Stamp
from reportgen.settings import Options, resolve


def build_while(change, data, **given):
    """The change is made once, as the first rows have been read."""
    waiting = [change]
    return report_on(data, resolve(Options, given), {}, None, lambda *_: waiting and waiting.pop()())


def rewrite(path):
    """To the same size, with its time put back."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"\n1,", b"\n0,", 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def there_and_back(path):
    content = path.read_bytes()
    rewrite(path)
    path.write_bytes(content)


CHANGES = {
    "rewritten": rewrite,
    "there and back": there_and_back,
    "replaced": lambda path: saved(binary(60, model=1), "new.tmp").replace(path),
    "cut": lambda path: os.truncate(path, 40),
    "removed": Path.unlink,
}


@pytest.mark.parametrize("change", CHANGES)
def test_each_kind_of_change_stops_the_run(change, monkeypatch):
    monkeypatch.setattr(local, "_shows_every_write", lambda stamp: True)
    path = saved(binary(60), "p.csv")
    with pytest.raises(ReportError, match=r"p\.csv changed while"):
        build_while(lambda: CHANGES[change](path), path)


def test_where_stamps_show_nothing_the_bytes_do(monkeypatch):
    monkeypatch.setattr(local, "stamp_of", lambda path: Stamp(0, 0, 0, 0, touched=2**63))
    path = saved(binary(60), "p.csv")
    with pytest.raises(ReportError, match="changed while"):
        build_while(lambda: rewrite(path), path)


@pytest.mark.parametrize("option", ["truth_file", "baseline", "reference"])
def test_every_input_is_watched(option):
    frame = binary(60).assign(id=range(60))
    other = saved(frame[["y_true", "id"]] if option == "truth_file" else frame, "other.csv")
    own = saved(frame.drop(columns="y_true") if option == "truth_file" else frame, "p.csv")
    with pytest.raises(ReportError, match=r"other\.csv changed"):
        build_while(lambda: rewrite(other), own, **{option: other})


def test_a_stored_baseline_is_watched():
    report = reportgen.build(saved(binary(60), "p.csv"), output="old.json")
    with pytest.raises(ReportError, match=r"old\.json changed"):
        build_while(lambda: report.save("old.json"), "p.csv", baseline="old.json")


@pytest.mark.parametrize("given", ["parts", "parts/*.csv"])
def test_parts_may_gain_a_note_but_no_part(given):
    saved(binary(60), "parts/a.csv")
    assert build_while(Path("parts/notes.md").touch, given).rows == 60
    with pytest.raises(ReportError, match="changed while"):
        build_while(lambda: saved(binary(60), "parts/b.csv"), given)
