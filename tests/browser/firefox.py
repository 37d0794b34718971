"""The stock Firefox, which Playwright cannot drive, through Marionette: WebDriver's commands as JSON over a socket."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

# With no name resolved, the browser reaches only the numeric addresses that a test gives it.
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
TAB, ENTER, CONTROL, END, HOME = "\ue004", "\ue007", "\ue009", "\ue010", "\ue011"


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()  # its greeting
        self.send("NewSession", timeouts={"implicit": 10_000})

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert error is None, error
        return result.get("value")

    def open(self, address):
        self.send("Navigate", url=address)

    def run(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def _find(self, selector):
        (element,) = self.send("FindElement", using="css selector", value=selector).values()
        return element

    def click(self, selector):
        self.send("ElementClick", id=self._find(selector))

    def type(self, selector, keys):
        self.send("ElementSendKeys", id=self._find(selector), text=keys)

    def text(self, selector):
        return self.send("GetElementText", id=self._find(selector))

    def press(self, *keys):
        """Together, wherever the focus is."""
        steps = [{"type": way, "value": key} for way in ("keyDown", "keyUp") for key in keys]
        self.send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": steps}])


def _port(profile):
    announced, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
    while not (announced.exists() and announced.read_text()):
        assert time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.1)
    return int(announced.read_text())


@contextmanager
def started(program, profile):
    settings = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(settings))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            with socket.create_connection(("127.0.0.1", _port(profile)), 120) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
