"""Where an input is: a path on this machine, or an address such as s3://bucket/key or git:main."""

import os
import re
from pathlib import Path
from typing import TypeGuard
from urllib.parse import unquote

# An address stays text, since Path would fold its double slash.
Location = Path | str
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://|(git|runs|mlflow):", re.IGNORECASE)
# A cloud's secret key may hold a slash, so a password runs to the next @. Digits alone are a port.
_PASSWORD = r"[^/:@?#\[]*:(?!\d*(?:[/?#]|$))[^@]*@"
_CREDENTIALS = re.compile(rf"(?<=://)(?:{_PASSWORD})?(?:[^/?#]*@)?")


def is_address(place: object) -> bool:
    """A file here may have such a name too, and then comes first."""
    return isinstance(place, str) and _ADDRESS.match(place) is not None and not os.path.lexists(place)


def location_of(place: str | os.PathLike[str]) -> Location:
    if not is_address(place):
        return Path(place)
    address = str(place)
    if address.lower().startswith(("file:///", "file://localhost/")):
        from urllib.request import url2pathname

        return Path(url2pathname(address[address.index("/", len("file://")) :]))
    return address


def is_location(data: object) -> TypeGuard[str | os.PathLike[str]]:
    """As opposed to a table or a report in memory."""
    return isinstance(data, str | os.PathLike)


def is_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def shown(place: object) -> str:
    """A location without its user name, password and query, any of which may be a secret."""
    text = str(place)
    if "://" not in text or not _ADDRESS.match(text):
        return text
    return re.split("[?#]" if is_web(text) else "[?]", _CREDENTIALS.sub("", text))[0]


def last_step(address: str) -> str:
    """The name of the file or folder at an address."""
    step = shown(address).rstrip("/").rpartition("/")[2]
    return unquote(step).rpartition("/")[2] if is_web(address) else step


def recorded_name(place: str | os.PathLike[str]) -> str:
    """What a report may say of a location: no folder of this machine, and no secret."""
    return shown(place) if is_address(place) else Path(place).name
