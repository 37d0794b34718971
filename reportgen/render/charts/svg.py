"""A matplotlib figure as small, themeable SVG."""

import base64
import io
import re
from dataclasses import dataclass
from functools import cached_property
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from markupsafe import Markup, escape
from matplotlib.figure import Figure

from reportgen.render.charts.canvas import COLOURS, HALF
from reportgen.wording import printable

_FONTS = "Arial, Helvetica, 'Liberation Sans', 'DejaVu Sans', sans-serif"
_VARIABLES = {colour: f"var(--{name},{colour})" for name, colour in COLOURS.items()}
_GEOMETRY = ("d", "x", "y", "width", "height", "transform")


@dataclass(frozen=True)
class Chart:
    root: Element
    alt: str
    wide: bool

    @cached_property
    def inline(self) -> Markup:
        """For a screen: part of the page, so that its colours follow the page's."""
        text = ElementTree.tostring(self.root, encoding="unicode")
        # Only inside tags: a label may itself look like a colour.
        themed = re.sub(r"<[^>]*>", _with_variables, text)
        return Markup(f'<svg role="img" aria-label="{escape(self.alt)}"{themed.removeprefix("<svg")}')

    @cached_property
    def uri(self) -> str:
        """For paper: an image, which a tagged PDF can give alt text."""
        text = ElementTree.tostring(self.root, encoding="unicode").removeprefix("<svg")
        content = f'<svg xmlns="http://www.w3.org/2000/svg"{text}'.encode()
        return f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}"


def _with_variables(tag: re.Match[str]) -> str:
    return re.sub(r"#[0-9a-f]{6}\b", lambda colour: _VARIABLES.get(colour[0], colour[0]), tag[0])


def _size_and_weight(font: re.Match[str]) -> str:
    size = f"font-size: {font['size']}"
    return f"{size}; font-weight: {font['weight']}" if font["weight"] else size


def _without_fonts(style: str) -> str:
    style = re.sub(r"font: (?:(?P<weight>\d00) )?(?P<size>[\d.]+px)[^;]*", _size_and_weight, style)
    return re.sub(r"font-family:[^;]*;?|\s+", "", style)


def _tidied(element: Element) -> list[Element]:
    """An element without namespaces, spare digits or font lists; or, for a bare group, its children."""
    element.tag = element.tag.rpartition("}")[2]
    if element.tag in ("metadata", "style") or element.get("style") == "fill: none":
        return []
    element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
    element.tail = None
    if element.tag != "text":
        element.text = None
    element[:] = [kept for child in element for kept in _tidied(child)]
    for key in element.attrib.keys() & _GEOMETRY:
        element.set(key, re.sub(r"(\.\d\d)\d+", r"\1", " ".join(element.attrib[key].split())))
    if element.get("transform", "").startswith("rotate(-0 "):
        del element.attrib["transform"]
    if style := element.get("style"):
        element.set("style", _without_fonts(style))
    if element.tag == "g":
        element.attrib.pop("id", None)
    is_bare_group = element.tag == "g" and not element.attrib
    defines_nothing = element.tag == "defs" and len(element) == 0
    return list(element) if is_bare_group or defines_nothing else [element]


def chart_of(figure: Figure, alt: str) -> Chart:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    (root,) = _tidied(ElementTree.fromstring(text.getvalue()))
    root.attrib |= {"font-family": _FONTS, "stroke-linejoin": "round"}
    return Chart(root, printable(alt), figure.get_figwidth() > HALF)
