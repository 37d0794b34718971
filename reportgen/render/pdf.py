"""HTML to archival PDF, through WeasyPrint."""

import io
import logging
import platform
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from datetime import datetime
from typing import Any

from reportgen.errors import ReportError
from reportgen.wording import listing, shorten

# When only such a space overflows a line, WeasyPrint breaks the line after its first word.
_TRAILING_SPACE = re.compile(r"(?<!\s)\s++(?=</(?:td|th|p|li|figcaption)>)")
_PANGO = {
    "debian": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "rhel": "sudo dnf install pango",
    "arch": "sudo pacman -S pango",
    "alpine": "apk add pango font-dejavu",
    "suse": "sudo zypper install libpango-1_0-0",
    "darwin": "brew install pango",
    "windows": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
}
# Pango's state, and the log that is listened to, belong to the whole process.
_ONE_AT_A_TIME = threading.Lock()


class NoPango(ReportError):
    """PDFs cannot be made on this machine, though the other formats can."""


def install_line() -> str:
    systems = [platform.system().lower()]
    try:
        release = platform.freedesktop_os_release()
        systems += [release["ID"], *release.get("ID_LIKE", "").split()]
    except OSError:
        pass
    return next((_PANGO[system] for system in systems if system in _PANGO), "install your system's pango package")


def load_weasyprint() -> Any:
    try:
        # Without Pango, WeasyPrint prints a notice of its own before it raises.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        raise NoPango(f"A PDF needs the Pango library, which is missing. To get it: {install_line()}") from None
    return weasyprint


@contextmanager
def _listening(warnings: list[str]) -> Iterator[None]:
    """WeasyPrint only logs what it had to leave out."""
    messages: list[str] = []

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append(record.getMessage())

    logger, listener = logging.getLogger("weasyprint"), Listener(logging.WARNING)
    with _ONE_AT_A_TIME:
        logger.addHandler(listener)
        try:
            yield
        finally:
            logger.removeHandler(listener)
    without_glyph = " ".join(message for message in messages if ".notdef" in message)
    codes = dict.fromkeys(re.findall(r"U\+([0-9A-F]+)", without_glyph))
    if missing := [f"{chr(int(code, 16))} (U+{code})" for code in codes]:
        warnings.append(
            f"This machine's fonts lack {listing(missing)}, so the PDF shows boxes there and is not valid PDF/A. "
            "Install a font that covers them, such as Noto, and write it again."
        )
    for message in dict.fromkeys(messages):
        if message.startswith("Failed to load"):
            warnings.append(f"The PDF may load only data: URLs that hold an image or a style. {shorten(message, 160)}")


def to_pdf(pages: Iterator[str], attachment: tuple[str, bytes], created: str, warnings: list[str]) -> bytes:
    """The first of these pages whose summary fits on one sheet, as tagged PDF/A-3u with the JSON inside."""
    weasyprint = load_weasyprint()
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
    moment = datetime.fromisoformat(created)
    name, content = attachment
    attached = weasyprint.Attachment(
        file_obj=io.BytesIO(content),
        name=name,
        description="Every figure in this document",
        created=moment,
        modified=moment,
        relationship="Data",
        url_fetcher=fetcher,
    )
    settings = {"pdf_variant": "pdf/a-3u", "pdf_tags": True, "attachments": [attached]}
    with _listening(warnings):
        for page in pages:
            document = weasyprint.HTML(string=_TRAILING_SPACE.sub("", page), url_fetcher=fetcher).render(**settings)
            summary_overflows = any("summary-end" in sheet.anchors for sheet in document.pages[1:])
            if not summary_overflows:
                break
        return bytes(document.write_pdf(**settings))
