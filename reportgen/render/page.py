"""The last pass over a page's body, for what no section should have to ask for: decimals, terms and breaks."""

import re

from markupsafe import Markup, escape

from reportgen.records import AVERAGES
from reportgen.render.decimals import evened

_CHANCE = "How often chance alone would give a difference this large, if there were none."

TERMS = {
    "p-value": f"{_CHANCE} Under 0.05 is commonly taken as more than chance. It says nothing of the size.",
    "Adjusted p-value": f"{_CHANCE} It is raised for the number of tests made (Holm's correction), since among many "
    "tests some look striking by luck.",
    "Interval": "The range of values that fit these rows. One made this way holds the true figure in the stated share "
    "of samples; fewer rows give a wider one.",
    "Trivial model": "It always gives the commonest answer, or one constant. A model is worth only what it gains "
    "over that.",
    "Threshold": "The score at which a row begins to be called positive.",
    "False alarms": "Rows called positive that are not: false positives.",
    "Missed": "Positive rows that were not called positive: false negatives.",
    "Youden": "The threshold at which recall most exceeds the false positive rate.",
    "PSI": "The population stability index: how far the model's output has moved between two samples. 0 is not at all.",
    "O:E": "The events observed, over those that the probabilities add up to. Above 1, the probabilities are too low.",
    "Against the leader": "Whether a paired test finds the model worse than the first by more than chance explains. "
    "Not being told apart does not make two models equal.",
    "Mean rank": "The model's place on each data set, averaged; 1 is best. Models that tie share their places.",
    "Net benefit": "The cases found, less the false alarms, each weighed by the odds of the risk at which you act. "
    "Treating nobody gets 0.",
    "Macro": "The mean over the classes, in which each counts the same, however rare.",
    "Weighted": "The mean over the classes, in which each counts by its rows.",
    "Micro": "One figure from the counts of all the classes added together.",
    "TP, FP, FN, TN": "For any one class, TP is its rows that were found and FN those missed; FP is other rows "
    "wrongly flagged and TN those left alone.",
}
# Terms that stand inside other words. The look-up adds them to the entry that it shows.
_INSIDE = {
    "Macro": r"\b[Mm]acro\b",
    "Weighted": r"(, |^)[Ww]eighted$",
    "Micro": r"\b[Mm]icro\b",
    "TP, FP, FN, TN": r"(\b|\d)[TF][PN]\b",
}


_GLOSSARY = re.compile(r'<table class="[^"]*\bglossary">.*?(?=</tbody>)', re.DOTALL)
_ENTRY = re.compile(r'<tr>(\s*<th scope="row">([^<]+)</th>)')
# A cell's opening tag and its first words. A free cell holds the user's text, unless it heads a column.
_CELL = re.compile(r'(<th scope="col"(?! class="interval")[^>]*>|<th scope="row">|<td class="text">|<dfn>)\s*+([^<]++)')
_QUALIFIER = re.compile(rf"^[\d.]+% |, ({'|'.join(AVERAGES)})$")


def _key(heading: str) -> str:
    """'95% interval' is explained by 'Interval', and 'F1, macro' by 'F1'."""
    return "-".join(re.findall(r"[\w+−]+", _QUALIFIER.sub("", heading.strip()).lower()))


def _entry(term: str) -> str:
    inside = f' data-inside="{escape(_INSIDE[term])}"' if term in _INSIDE else ""
    return (
        f'<tr><th scope="row">{escape(term)}</th><td class="text" colspan="2"{inside}>{escape(TERMS[term])}</td></tr>\n'
    )


def _entries_for(used: set[str], glossary: str) -> str:
    explained = {_key(title) for _, title in _ENTRY.findall(glossary)}
    return "".join(_entry(term) for term in TERMS if _key(term) in used - explained)


def with_lookup(page: str, linked: bool) -> str:
    """The glossary gains the terms that the page uses. If `linked`, each use leads to its entry."""
    found = _GLOSSARY.search(page)
    if found is None:
        return page
    before, glossary, after = page[: found.start()], found[0], page[found.end() :]
    headings = {words.strip() for _, words in _CELL.findall(before + after)}
    used = set(map(_key, headings))
    used |= {
        _key(term) for term, inside in _INSIDE.items() if any(re.search(inside, each) for each in (*headings, glossary))
    }
    if "(adjusted p" in before:  # as findings write it
        used.add(_key("Adjusted p-value"))
    glossary += _entries_for(used, glossary)
    if not linked:
        return before + glossary + after
    targets: set[str] = set()

    def with_id(entry: re.Match[str]) -> str:
        key = _key(entry[2])
        if key in targets:
            return entry[0]
        targets.add(key)
        return f'<tr id="term-{key}">{entry[1]}'

    def with_link(cell: re.Match[str]) -> str:
        tag, words, key = cell[1], cell[2].rstrip(), _key(cell[2])
        if key not in targets:
            return cell[0]
        return f'{tag}<a class="term" href="#term-{key}">{words}</a>{cell[2].removeprefix(words)}'

    glossary = _ENTRY.sub(with_id, glossary)
    return _CELL.sub(with_link, before) + glossary + _CELL.sub(with_link, after)


_FREE_CELL = re.compile(r'(<t[hd] [^>]*class="[^"]*\bfree\b)([^>]*>)(.*?)(?=</t[hd]>)', re.DOTALL)
_TEXT_CELL = re.compile(r'(<th scope="row"[^>]*|<td class="text[^>]*)(>.*?)(?=</t[hd]>)', re.DOTALL)
_BRIEF = 12  # characters
_LONG_WORD = re.compile(r"[^\s-]{17}")
_KEEPS_ITS_SPACES = re.compile(r"<pre\b|<textarea\b|white-space:\s*(pre|break)")


def _marked_if_long(cell: re.Match[str]) -> str:
    """A table squeezes a column whose words may break until they do, so only a cell with a very long one allows it."""
    start, end_of_tag, content = cell.groups()
    has_long_word = _LONG_WORD.search(Markup(content).striptags())
    return f"{start} long{end_of_tag}{content}" if has_long_word else cell[0]


def _marked_if_brief(cell: re.Match[str]) -> str:
    """A narrow screen would break a date at its hyphens, and keep room for a sentence where there is a word."""
    start, rest = cell.groups()
    name = rest[1:].partition("<small")[0] if start.startswith("<th") else rest[1:]  # a heading's marks go under it
    is_brief = len(Markup(name).striptags()) <= _BRIEF
    return f"{start} data-brief{rest}" if is_brief else cell[0]


def _unindented(body: str) -> str:
    """A tenth of a page is the indentation of its templates."""
    body = body.replace(' class="">', ">")
    return body if _KEEPS_ITS_SPACES.search(body) else re.sub(r"\n\s+", "\n", body)


def finished(body: str, medium: str) -> Markup:
    on_screen = medium == "screen"
    body = with_lookup(_FREE_CELL.sub(_marked_if_long, evened(str(body))), linked=on_screen)
    return Markup(_unindented(_TEXT_CELL.sub(_marked_if_brief, body)) if on_screen else body)
