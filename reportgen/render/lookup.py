"""Links from the headings of a page's tables to its glossary."""

import re

from markupsafe import escape

from reportgen.render.terms import TERMS
from reportgen.report.records import AVERAGES

_GLOSSARY = re.compile(r'<table class="[^"]*\bglossary">.*?(?=</tbody>)', re.DOTALL)
_ENTRY = re.compile(r'<tr>(\s*<th scope="row">([^<]+)</th>)')
# A cell's opening tag and its first words. A free cell holds the user's text, unless it heads a column.
_CELL = re.compile(r'(<th scope="col"(?! class="interval")[^>]*>|<th scope="row">|<td class="text">)\s*+([^<]++)')
_QUALIFIER = re.compile(rf"^[\d.]+% |, ({'|'.join(AVERAGES)})$")


def _key(heading: str) -> str:
    """'95% interval' is explained by 'Interval', and 'F1, macro' by 'F1'."""
    return "-".join(re.findall(r"[\w+−]+", _QUALIFIER.sub("", heading.strip()).lower()))


def _entries_for(used: set[str], glossary: str) -> str:
    explained = {_key(title) for _, title in _ENTRY.findall(glossary)}
    return "".join(
        f'<tr><th scope="row">{escape(term)}</th><td class="text" colspan="2">{escape(meaning)}</td></tr>\n'
        for term, meaning in TERMS.items()
        if _key(term) in used - explained
    )


def with_lookup(page: str, linked: bool) -> str:
    """The glossary gains the terms that the page uses. If `linked`, each use leads to its entry."""
    found = _GLOSSARY.search(page)
    if found is None:
        return page
    before, glossary, after = page[: found.start()], found[0], page[found.end() :]
    used = {_key(words) for _, words in _CELL.findall(before + after)}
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
