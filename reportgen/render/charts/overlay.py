"""Labels that WeasyPrint sets rightly only in HTML.

Inside SVG it draws letter by letter, from the left (its issue 2909). That reverses Hebrew and Arabic, and parts the
letters that Arabic and the Indic scripts join.
"""

import re
import unicodedata
from xml.etree import ElementTree

from markupsafe import Markup

_TEXT = re.compile(r"<text\b[^>]*>([^<]*)</text>")
_NUMBER = r"-?[\d.]+"
_BOX, _BASELINE = 20, 0.85  # in ems: a width that holds any label, and how far down its line the baseline lies
_SCALE = 0.93  # about how much smaller than it was drawn a chart is printed
_ANCHORS = {"start": ("left", 0), "middle": ("center", 0.5), "end": ("right", 1)}


def _needs_shaping(text: str) -> bool:
    return any(unicodedata.bidirectional(each) in ("R", "AL") or unicodedata.category(each)[0] == "M" for each in text)


def _as_html(label: ElementTree.Element, width: float, height: float) -> Markup:
    style = dict(re.findall(r"([\w-]+):([^;]+)", label.get("style", "")))
    transform = label.get("transform", "")
    moved = re.search(rf"translate\(({_NUMBER}) ({_NUMBER})", transform)
    turned = re.search(rf"rotate\(({_NUMBER})", transform)
    x, y = map(float, moved.groups() if moved else (label.attrib["x"], label.attrib["y"]))
    alignment, share = _ANCHORS[style.get("text-anchor", "start")]
    rules = {
        "position": "absolute",
        "left": f"{x / width:.2%}",
        "top": f"{y / height:.2%}",
        "width": f"{_BOX}em",
        "margin": f"{-_BASELINE}em 0 0 {-share * _BOX}em",
        "transform-origin": f"{share:.0%} {_BASELINE}em",
        "transform": f"rotate({turned[1] if turned else 0}deg)",
        "text-align": alignment,
        "white-space": "nowrap",
        "line-height": "1",
        "font-size": f"{_SCALE * float(style['font-size'].removesuffix('px')):.2f}pt",
        "color": style.get("fill", "inherit"),
    }
    return Markup('<div style="{}">{}</div>').format(";".join(map(":".join, rules.items())), label.text)


def lifted_labels(svg: str) -> tuple[str, Markup]:
    """The chart without such labels, and those labels as HTML to lay over it."""
    box = re.search(rf'viewBox="0 0 ({_NUMBER}) ({_NUMBER})"', svg)
    assert box is not None
    width, height = map(float, box.groups())
    labels = []

    def lift(text: re.Match[str]) -> str:
        if not _needs_shaping(text[1]):
            return text[0]
        labels.append(_as_html(ElementTree.fromstring(text[0]), width, height))
        return ""

    return _TEXT.sub(lift, svg), Markup().join(labels)
