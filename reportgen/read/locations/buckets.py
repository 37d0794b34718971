"""Object stores and web servers, through fsspec."""

import errno
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from time import sleep
from typing import Any

from reportgen.addresses import bare, last_step
from reportgen.errors import ReportError, needs_extra
from reportgen.read.formats.files import uncompressed_name
from reportgen.read.locations.stores import Listing, Store
from reportgen.wording import quote

_EXTRAS = {
    **dict.fromkeys(("s3", "s3a"), ("s3fs", "s3")),
    **dict.fromkeys(("gs", "gcs"), ("gcsfs", "gcs")),
    **dict.fromkeys(("az", "abfs", "abfss"), ("adlfs", "azure")),
    **dict.fromkeys(("http", "https"), ("aiohttp", "http")),
}
_VERSION_KEYS = ("size", "ETag", "etag", "generation", "mtime")
_STATUS_NAMES = ("status", "status_code", "code")  # in the errors of aiohttp, Azure and Google
_PATIENCE = 60  # seconds of silence from a web server
_BUSY = (429, 500, 502, 503, 504)
_PAUSES = (0.5, 1, 2)  # seconds before each further request to a busy one
_CUT_OFF = ("Payload", "Disconnected", "ConnectionClosed", "ConnectionReset", "IncompleteRead", "ResponseStreaming")


def _client_class(scheme: str, title: str) -> Any:
    import fsspec

    if scheme not in fsspec.available_protocols() and scheme not in fsspec.registry:
        raise ReportError(f"Cannot read {title}: {quote(scheme)} is no kind of store. Try s3, gs, az or https.")
    try:
        return fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        if scheme in _EXTRAS:
            raise needs_extra(f"Reading {scheme}://", *_EXTRAS[scheme]) from None
        raise ReportError(f"Reading {scheme}:// needs a package that is missing. {error}") from None


class Bucket(Store):
    def __init__(self, address: str) -> None:
        scheme, _, rest = address.partition("://")
        self.scheme = scheme.lower()
        self.address = f"{self.scheme}://{rest}"
        _client_class(self.scheme, self.title)
        with self.asking():
            self.client, self.path = self._connect()

    def _connect(self) -> tuple[Any, str]:
        import fsspec

        has_keys = not self.address.startswith(bare(self.address))
        if has_keys and self.scheme in ("s3", "s3a", "gs", "gcs"):
            raise ReportError(
                f"The address of {self.title} holds a key, which its store does not take there. "
                "Put the credentials in the environment, as for the store's own tools."
            )
        client, path = fsspec.url_to_fs(self.address, use_listings_cache=False)
        return client, path.rstrip("/")

    def _files(self, found: Mapping[str, Mapping[str, Any]]) -> Listing:
        return {
            path: [details.get(key) for key in _VERSION_KEYS]
            for path, details in found.items()
            if details["type"] != "directory" and not path.endswith("/")
        }

    def listing(self, path: str) -> Listing:
        try:
            details = self.client.info(path)
        except FileNotFoundError:
            return {}
        # Some tools mark a folder with an empty object of its name.
        may_be_folder = details["type"] == "directory" or details["size"] == 0
        beneath = self._files(self.client.find(path, detail=True)) if may_be_folder else {}
        return {name: version for name, version in beneath.items() if name != path} or self._files({path: details})

    def matching(self, folder: str, pattern: str) -> Listing:
        """The client lists no deeper than the pattern needs."""
        found = self.client.glob(f"{folder}/{pattern}", detail=True)
        listing = self._files(found)
        for path in found.keys() - listing.keys():
            listing |= self.listing(path)
        return listing

    def download(self, targets: Mapping[str, Path]) -> None:
        self.client.get(list(targets), list(map(str, targets.values())))

    def address_of(self, path: str) -> str:
        if path == self.path:
            return self.address
        # The host or account stands before the path in some stores' addresses, and not in the path.
        bucket, _, key = path.lstrip("/").partition("/")
        host = self.address.partition("://")[2].partition("/")[0]
        is_bucket = host.partition("@")[0] == bucket
        return f"{self.scheme}://{host}/{key}" if is_bucket else f"{self.scheme}://{host}/{path.lstrip('/')}"

    def explain(self, error: Exception) -> ReportError:
        kind = type(error).__name__
        status = next((getattr(error, name) for name in _STATUS_NAMES if hasattr(error, name)), None)
        if isinstance(error, FileNotFoundError):
            return self.missing()
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            why = "the temporary folder has no room for a copy. Set TMPDIR to a larger one."
        elif isinstance(error, PermissionError) or status in (401, 403):
            why = "access was denied. Check the credentials, and that they or the link have not expired."
        elif kind == "NoCredentialsError":
            why = "no credentials were found. Set AWS_PROFILE or the keys, or FSSPEC_S3_ANON=true for a public bucket."
        elif isinstance(error, TimeoutError) or "Timeout" in kind:
            why = "the server did not answer in time. Try again."
        elif any(sign in kind for sign in _CUT_OFF):
            why = "the connection dropped before the whole file had come. Try again."
        elif kind == "ClientResponseError" and status:
            why = f"the server answered with status {status}. Check the address, or try again."
        else:
            return super().explain(error)
        return ReportError(f"Cannot read {self.title}: {why}")


class WebServer(Bucket):
    """A plain GET of one file: a signed link allows no other request, and a page of links is no sure listing."""

    has_folders = False

    def _connect(self) -> tuple[Any, str]:
        import aiohttp
        import fsspec

        # The default would end any download after five minutes.
        timeout = aiohttp.ClientTimeout(total=None, sock_connect=_PATIENCE, sock_read=_PATIENCE)
        settings = {
            "timeout": timeout,
            "trust_env": True,
            "requote_redirect_url": False,
            **fsspec.config.conf.get(self.scheme, {}).get("client_kwargs", {}),
        }
        # A signature covers the address as it is spelt, so one that is quoted already is left alone, like a redirect's.
        is_quoted = self.address.isascii() and " " not in self.address
        return fsspec.filesystem(self.scheme, encoded=is_quoted, client_kwargs=settings), self.address

    async def _refuse_a_piece(self, response: Any) -> None:
        span = re.fullmatch(r"bytes 0-(\d+)/(\d+)", response.headers.get("Content-Range", ""))
        is_whole = span is not None and int(span[1]) + 1 == int(span[2])
        if response.status == 206 and not is_whole:
            response.close()
            raise ReportError(
                f"Cannot read {self.title}: the server sent only a part of it (status 206). Try again, or download it."
            )

    def _get(self, target: Path) -> None:
        # A store labels p.csv.gz as packed for the journey, though those are the file's own bytes.
        name = PurePosixPath(last_step(self.address))
        is_packed = uncompressed_name(name).name != name.name
        checks = {"auto_decompress": not is_packed, "raise_for_status": self._refuse_a_piece}
        self.client.get_file(self.address, str(target), **checks)

    def download(self, targets: Mapping[str, Path]) -> None:
        from aiohttp import ClientResponseError

        for pause in _PAUSES:
            try:
                return self._get(targets[self.path])
            except ClientResponseError as error:
                if error.status not in _BUSY:
                    raise
                asked = (error.headers or {}).get("Retry-After", "")
                sleep(min(float(asked), _PATIENCE) if asked.isdecimal() else pause)
        return self._get(targets[self.path])
