"""Servers on loopback, and clients that can reach nothing else."""

import os
import socket
import subprocess
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from helpers import tool

KEY, SECRET = "dummy-key", "dummy-secret"


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "MLFLOW_", "DATABRICKS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    settings = {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_MAX_ATTEMPTS": "1",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "NETRC"), os.devnull),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """rclone serves a folder's folders as buckets."""
    root = tmp_path_factory.mktemp("s3")
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    settings = ["--addr", f"127.0.0.1:{port}", "--auth-key", f"{KEY},{SECRET}", "--dir-cache-time", "0s"]
    command = [tool("rclone"), "serve", "s3", root, *settings, "--config", os.devnull]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_listening(port):
                assert server.poll() is None
                time.sleep(0.05)
            yield root, f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def bucket(s3_server, no_credentials, tmp_path, monkeypatch):
    """An empty bucket: its address, and the folder that holds its objects."""
    import s3fs

    root, endpoint = s3_server
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    s3fs.S3FileSystem.clear_instance_cache()
    folder = root / f"bucket{len(list(root.iterdir()))}"
    folder.mkdir()
    return SimpleNamespace(address=f"s3://{folder.name}", folder=folder)


@pytest.fixture
def web():
    """Answers each path with its entry in `pages`: a status, headers and a body. At first only GET is allowed."""
    pages, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, headers, body = pages.get(self.path.partition("?")[0], (404, {}, b""))
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        allow_head = partial(setattr, Handler, "do_HEAD", Handler.do_GET)
        yield SimpleNamespace(host=f"127.0.0.1:{server.server_port}", pages=pages, asked=asked, allow_head=allow_head)
        server.shutdown()
