"""A matplotlib figure as small, themeable SVG."""

import base64
import io
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import matplotlib
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup, escape
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from reportgen.render.charts.canvas import COLOURS, HALF
from reportgen.render.charts.overlay import lifted_labels
from reportgen.render.charts.readout import Readout, readout_of
from reportgen.wording import printable

_FONTS = "Arial, Helvetica, 'Liberation Sans', 'DejaVu Sans', sans-serif"
_VARIABLES = {colour: f"var(--{name},{colour})" for name, colour in COLOURS.items()}
_GEOMETRY = ("d", "x", "y", "width", "height", "transform")
_ROLE = re.compile(r"(key|series|columns)-(\d+)")  # the ids that readout.py and confusion.py give
# Hidden until screen.css shows it, so that a user's own copy of that file still shows one chart.
_FOR_PHONES = ' class="for-phones" style="display:none"'


@dataclass(frozen=True)
class Chart:
    svg: str  # what follows "<svg"
    alt: str
    wide: bool
    readout: Readout | None
    for_phones: Callable[[], "Chart"] | None = None  # paper never needs it drawn

    @cached_property
    def inline(self) -> Markup:
        """For a screen: part of the page, so that its colours follow the page's and its script can read it."""
        if self.for_phones is None:
            return self._element("")
        return self._element(' class="for-desks"') + self.for_phones()._element(_FOR_PHONES)

    def _element(self, attributes: str) -> Markup:
        rules: dict[str, str] = {}
        # Only inside tags: a label may itself look like a style.
        body = re.sub(r"<[^>/][^>]*>", lambda tag: _compacted(tag[0], rules), self.svg).removesuffix("</svg>")
        styles = "".join(f".{name}{{{_with_variables(style)}}}" for style, name in rules.items())
        data = htmlsafe_json_dumps(self.readout and self.readout.for_script(), separators=(",", ":"))
        about = f"""role="img" aria-label="{escape(self.alt)}" data-chart='{data}'"""
        return Markup(f"<svg {about}{attributes}{body}<style>{styles}</style></svg>")

    @cached_property
    def uri(self) -> str:
        """For paper: an image, which a tagged PDF can give alt text."""
        return _uri(self.svg)

    @cached_property
    def printed(self) -> Markup:
        """That image, with the labels that WeasyPrint would draw wrongly in it laid over it as HTML."""
        svg, labels = lifted_labels(self.svg)
        image = Markup('<img src="{}" alt="{}">').format(_uri(svg), self.alt)
        return Markup('<div class="overlaid">{}{}</div>').format(image, labels) if labels else image


def _uri(svg: str) -> str:
    body = re.sub(r'<g data-\w+="\d+"', "<g", svg)
    content = f'<svg xmlns="http://www.w3.org/2000/svg"{body}'.encode()
    return f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}"


@lru_cache(maxsize=1000)
def _with_variables(style: str) -> str:
    return re.sub(r"#[0-9a-f]{6}\b", lambda colour: _VARIABLES.get(colour[0], colour[0]), style)


def _compacted(tag: str, rules: dict[str, str]) -> str:
    """A tag whose style has become a class. The class is named for the style, so the page's charts agree on it."""
    start, _, rest = tag.partition(' style="')
    if not rest:
        return tag
    style, _, end = rest.partition('"')
    if style not in rules:
        rules[style] = f"s{zlib.crc32(style.encode()):x}"
    size = " tiny" if "font-size:7" in style else ""  # screen.css enlarges these on a phone
    if " C " not in start and " Q " not in start:
        start = start.replace(" L ", " ")  # a path goes on in straight lines anyway
    return f'{start} class="{rules[style]}{size}"{end}'


def _size_and_weight(font: re.Match[str]) -> str:
    size = f"font-size: {font['size']}"
    return f"{size}; font-weight: {font['weight']}" if font["weight"] else size


@lru_cache(maxsize=1000)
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
    if element.tag == "g" and (role := _ROLE.fullmatch(element.attrib.pop("id", ""))):
        element.set(f"data-{role[1]}", role[2])
    is_bare_group = element.tag == "g" and not element.attrib
    defines_nothing = element.tag == "defs" and len(element) == 0
    return list(element) if is_bare_group or defines_nothing else [element]


def chart_of(figure: Figure, alt: str, key: str) -> Chart:
    """`key` makes the ids inside this chart differ from those of every other on its page."""
    matplotlib.rcParams["svg.hashsalt"] = key
    readout, text = readout_of(figure), io.StringIO()
    FigureCanvasSVG(figure).print_svg(text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    (root,) = _tidied(ElementTree.fromstring(text.getvalue()))
    root.attrib |= {"font-family": _FONTS, "stroke-linejoin": "round"}
    svg = ElementTree.tostring(root, encoding="unicode").removeprefix("<svg")
    return Chart(svg, printable(alt), figure.get_figwidth() > HALF, readout)
