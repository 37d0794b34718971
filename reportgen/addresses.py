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
_AZURE_CONTAINER = re.compile(r"(?i:az|abfss?|wasbs?)://[$a-z0-9-]+@[^@/]*(/|$)")  # it stands where a user would
_WEB_EXTRAS = re.compile(r"[?#].*|;[^/?#]*=[^/?#]*", re.DOTALL)  # also a step's parameters, such as ;jsessionid=1
_QUERY = re.compile(r"\?[^/]*=.*", re.DOTALL)  # in a store, any other question mark is a wildcard
_VERSION = re.compile(r"[?&]((?:versionid|generation)=[^&]*)", re.IGNORECASE)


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


def bare(place: object) -> str:
    """A location without its user name, password, query and session, any of which may be a secret."""
    text = str(place)
    if "://" not in text or not _ADDRESS.match(text):
        return text
    if not _AZURE_CONTAINER.match(text):
        text = _CREDENTIALS.sub("", text)
    return (_WEB_EXTRAS if is_web(text) else _QUERY).sub("", text)


def has_query(address: str) -> bool:
    return "://" in address and _QUERY.search(address) is not None


def shown(place: object) -> str:
    """A location without its secrets, but with the version of a store's object, which says which bytes are meant."""
    text = str(place)
    version = _VERSION.search(text) if has_query(text) and not is_web(text) else None
    return f"{bare(text)}?{version[1]}" if version else bare(text)


def last_step(address: str) -> str:
    """The name of the file or folder at an address."""
    step = bare(address).rstrip("/").rpartition("/")[2]
    return unquote(step).rpartition("/")[2] if is_web(address) else step


def recorded_name(place: str | os.PathLike[str]) -> str:
    """What a report may say of a location: no folder of this machine, and no secret."""
    return shown(place) if is_address(place) else Path(place).name
