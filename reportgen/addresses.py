"""Where an input is: a path on this machine, or an address such as s3://bucket/key or git:main."""

import os
import re
from pathlib import Path

# An address stays text, since Path would fold its double slash.
Location = Path | str
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://|(git|runs|mlflow):", re.IGNORECASE)


def is_address(place: object) -> bool:
    """A file here may have such a name too, and then comes first."""
    return isinstance(place, str) and _ADDRESS.match(place) is not None and not os.path.lexists(place)


def location_of(place: str | os.PathLike[str]) -> Location:
    return str(place) if is_address(place) else Path(place)
