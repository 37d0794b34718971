"""Thumbnails of the files that a column names. The cells are not trusted, and neither are the files."""

import base64
import io
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageFile, ImageOps, ImageStat

from reportgen.analyses.mistakes import Pictures, Unread

SIDE = 96
MOST_PIXELS = 50_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")  # Pillow hands some others to other programs
_LIGHT = 220  # of 255
_TINY = 48  # up to this side a picture is kept exactly, since each of its pixels is seen


class _Unreadable(Exception):
    def __init__(self, why: Unread) -> None:
        self.why = why


def _located(cell: str, folders: Sequence[Path]) -> Path:
    """A relative path may start from any of the folders. Where it ends, after every link, is what counts."""
    try:
        paths = [(folder / cell).resolve() for folder in folders]
        inside = [path for path in paths if any(map(path.is_relative_to, folders))]
        found = next((path for path in inside if path.is_file()), None)
    except (OSError, ValueError, RuntimeError):  # too long, a null byte, or links in a circle
        raise _Unreadable("missing") from None
    if found is None:
        is_address = "://" in cell
        raise _Unreadable("missing" if len(inside) == len(paths) and not is_address else "outside")
    return found


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Plain conversion would turn a scan of 16 bits white."""
    if not image.mode.startswith(("I", "F")):
        return image
    image = image.convert("F")
    low, high = image.getextrema()
    assert isinstance(low, float) and isinstance(high, float)
    scale = 255 / ((high - low) or 1)
    return image.point(lambda value: value * scale - low * scale)


@contextmanager
def _whole_files_only() -> Iterator[None]:
    """Importing WeasyPrint makes Pillow fill in whatever a file that was cut short lacks."""
    before, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = before


def _decoded(path: Path) -> Image.Image:
    """A new image, which has none of the file's metadata."""
    with warnings.catch_warnings(action="ignore"), _whole_files_only(), Image.open(path, formats=_FORMATS) as image:
        if image.width * image.height > MOST_PIXELS:
            raise Image.DecompressionBombError
        image.draft("RGB", (2 * SIDE, 2 * SIDE))
        small = _in_eight_bits(ImageOps.exif_transpose(image)).convert("RGBA")
    small.thumbnail((SIDE, SIDE))
    # White strokes on nothing, as in masks and drawings, would vanish on white.
    lightness = ImageStat.Stat(small.convert("L"), small.getchannel("A")).mean[0]
    clean = Image.new("RGB", small.size, "black" if lightness > _LIGHT else "white")
    clean.paste(small, mask=small)
    return clean


def _thumbnail(path: Path) -> str:
    try:
        image = _decoded(path)
    except Image.DecompressionBombError:
        raise _Unreadable("too large") from None
    except Exception:  # Pillow's decoders raise errors of many types
        raise _Unreadable("damaged") from None
    kind, content = "png" if max(image.size) <= _TINY else "jpeg", io.BytesIO()
    image.save(content, kind, optimize=True)
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def pictures_of(paths: Mapping[str, str], folder: Path | None) -> Pictures:
    """`paths` are by their keys, and `folder` is the prediction file's, if that is on this machine."""
    folders = [each.resolve() for each in (folder, Path.cwd()) if each]
    thumbnails: dict[str, str] = {}
    unread: Counter[Unread] = Counter()
    for key, path in paths.items():
        try:
            thumbnails[key] = _thumbnail(_located(path, folders))
        except _Unreadable as failure:
            unread[failure.why] += 1
    return Pictures(thumbnails=thumbnails, unread=dict(unread.most_common()))
