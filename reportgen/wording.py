"""Numbers and users' text, as they appear in sentences and tables."""

import math
import re
import shlex
from collections.abc import Iterable
from decimal import ROUND_FLOOR, Decimal

# Control characters, and those that reorder the text around them or are illegal in XML.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_DUST = 1e-12
_HUGE = 10**9


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shorten(text: str, most: int = 60) -> str:
    """Cut from the middle: long labels tend to differ at one of their ends."""
    if len(text) <= most:
        return text
    tail = (most - 1) // 2
    return f"{text[: most - 1 - tail]}…{text[-tail:]}"


def quote(text: str) -> str:
    return f"'{printable(shorten(text))}'"


def typed(option: str, value: str) -> str:
    """An option as the user can paste it into a shell."""
    return f"{option} {shlex.quote(printable(value))}"


def capitalised(clause: str) -> str:
    return clause[:1].upper() + clause[1:]


def listing(items: Iterable[str], most: int = 5, last: str = "and") -> str:
    names = list(items)
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def significant(value: float, digits: int = 4) -> str:
    """A score in any unit: 590, 0.0125, 12,500. Under a trillionth it is 0."""
    if abs(value) >= 10**digits:
        return f"{value:,.0f}".replace("-", "−") if abs(value) < 1e15 else f"{value:.{digits}g}"
    rounded = Decimal(f"{round(value, 12) + 0.0:.{digits}g}")
    return format(rounded, ",f" if abs(rounded) > 10_000 else "f").replace("-", "−")


def count(amount: float) -> str:
    """A number of rows, or a sum of weights."""
    if amount == round(amount) or abs(amount) >= 1000:
        return f"{amount:,.0f}"
    return significant(amount)


def counted(amount: float, noun: str, plural: str | None = None) -> str:
    return f"{count(amount)} {noun if amount == 1 else plural or noun + 's'}"


def _decimals(value: float, least: int) -> int:
    """Two significant digits of the distance to 0 or 1, so rounding never shows a false 0% or 100%."""
    distance = min(abs(value), abs(1 - value)) if value <= 1 else 1
    return least if distance == 0 else max(least, 1 - math.floor(math.log10(distance) + 1e-9))


def percent(value: float) -> str:
    decimals = _decimals(value, 3)
    if decimals > 8:
        return ">99.99999%" if value > 0.5 else "<0.00001%"
    return f"{value * 100:.{decimals - 2}f}%".replace("-", "−")


def share(value: float) -> str:
    """A percentage for a sentence: 95%, not 95.0%."""
    return percent(value).removesuffix("%").rstrip("0").removesuffix(".") + "%"


def _beside_0_or_1(value: float) -> str:
    """A number too near either to spell out. What only arithmetic's last digits keep from them is 0 or 1."""
    if value > 0.5:
        return "1.000" if value > 1 - _DUST else ">0.99999"
    return "0.000" if value < _DUST else "<0.00001"


def number(value: float) -> str:
    decimals = _decimals(value, 3)
    if abs(value) > _HUGE:
        text = f">{_HUGE:,}" if value > 0 else f"<−{_HUGE:,}"
    elif abs(value) >= 100:
        text = f"{value:,.0f}"
    elif abs(value) >= 10:
        text = f"{value:.1f}"
    elif decimals > 6:
        text = _beside_0_or_1(value)
    else:
        text = f"{value + 0.0:.{decimals}f}"
    return re.sub("^-", "−", text)


def unbounded(value: float) -> str:
    """A figure such as a slope, which may pass 0 and 1, so that rounding to them claims nothing."""
    if abs(value) >= 10:
        return number(value)
    return f"{round(value, 3) + 0.0:.3f}".replace("-", "−")


def quantity(value: float, digits: int = 3) -> str:
    """A number in the user's own units, whatever their size: 44.6, 12,500, 0.00310, 1.20e-09."""
    if value == 0:
        return "0"
    power = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    text = f"{value:,.{max(digits - 1 - power, 0)}f}" if -7 < power < 15 else f"{value:.{digits - 1}e}"
    return re.sub("^-", "−", text)


def p_value(value: float) -> str:
    """Three decimals, or as many more as show on which side of a usual level it lies."""
    if value < 0.001:
        return "<0.001"
    decimals = next((each for each in range(3, 7) if round(value, each) not in (0.01, 0.05, 0.1)), 3)
    return f"{value:.{decimals}f}"


def adjusted_p(value: float) -> str:
    return f"(adjusted p {'' if value < 0.001 else '= '}{p_value(value)})"


def shortest_cut(value: float, below: float | None, digits: int = 3) -> float:
    """The number with fewest digits in (below, value]: it cuts the data exactly where `value` does."""
    exact = Decimal(repr(float(value)))
    for kept in range(digits, 17):
        cut = float(exact.quantize(Decimal(1).scaleb(exact.adjusted() - kept + 1), ROUND_FLOOR))
        if below is None or cut > below:
            return cut
    return value


def plain(value: float) -> str:
    """Every digit of a number, as a user would type it."""
    return repr(float(value)).removesuffix(".0")


# An e-mail address, a link that may be signed, or a path in somebody's home folder. Arrow reads this pattern too.
PRIVATE_ADDRESS = r"\S(@|%40)\S|://.*\?|^(/home/|/Users/|[A-Za-z]:[\\/]Users[\\/])"
# Two words, three pieces, or a script that has no spaces.
_FREE_TEXT = r"[^\W\d_]\W*\s\W*[^\W\d_]|\s\S+\s|[\u0e00-\u0e7f\u3040-\u9fff]{3}"


def may_be_personal(text: str) -> bool:
    return re.search(f"{PRIVATE_ADDRESS}|{_FREE_TEXT}", text) is not None
