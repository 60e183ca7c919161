"""Drives a stock Firefox over WebDriver BiDi. Playwright needs its own patched build, which is a download."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

TIMEOUT_SECONDS = 120
# Remote debugging already applies Mozilla's automation defaults. With DNS disabled, no host name can be reached.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "toolkit.telemetry.enabled": False,
}


class FirefoxPage:
    """The first tab of a BiDi session. `script_errors` collects its uncaught exceptions."""

    def __init__(self, connection):
        self.script_errors = []
        self._connection = connection
        self._command_ids = count()
        self._send_command("session.new", capabilities={})
        self._context = self._send_command("browsingContext.getTree")["contexts"][0]["context"]
        self._send_command("session.subscribe", events=["log.entryAdded"], contexts=[self._context])

    def open_url(self, url, width):
        viewport = {"width": width, "height": 900}
        self._send_command("browsingContext.setViewport", context=self._context, viewport=viewport)
        self._send_command("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        source = f"JSON.stringify({expression})"
        response = self._send_command(
            "script.evaluate", expression=source, target={"context": self._context}, awaitPromise=False
        )
        assert response["type"] == "success", response
        return json.loads(response["result"]["value"])

    def get_texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => node.textContent)")

    def get_rectangle(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect()")

    def hover(self, selector, *extra_actions):
        locator = {"type": "css", "value": selector}
        node = self._send_command("browsingContext.locateNodes", context=self._context, locator=locator)["nodes"][0]
        origin = {"type": "element", "element": {"sharedId": node["sharedId"]}}
        self._perform_actions("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *extra_actions])

    def click(self, selector):
        self.hover(selector, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def type_text(self, text):
        self._perform_actions("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def _perform_actions(self, device, actions):
        sources = [{"type": device, "id": device, "actions": actions}]
        self._send_command("input.performActions", context=self._context, actions=sources)

    def _send_command(self, method, **parameters):
        command_id = next(self._command_ids)
        self._connection.send(json.dumps({"id": command_id, "method": method, "params": parameters}))
        while True:
            message = json.loads(self._connection.recv(TIMEOUT_SECONDS))
            if message.get("id") == command_id:
                assert message["type"] == "success", message
                return message["result"]
            if message["params"].get("type") == "javascript":
                self.script_errors.append(message["params"]["text"])


@contextmanager
def launch_firefox(executable_path, profile_directory):
    """Start a headless Firefox with a new profile in `profile_directory`, and yield its page."""
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items()]
    (profile_directory / "user.js").write_text("".join(lines))
    options = ["--headless", "--no-remote", "--profile", profile_directory, "--remote-debugging-port", "0"]
    with subprocess.Popen([executable_path, *options, "about:blank"], stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(url for line in process.stderr for url in re.findall(r"listening on (ws://\S+)", line))
            with connect(f"{url}/session", proxy=None, open_timeout=TIMEOUT_SECONDS, ping_interval=None) as connection:
                yield FirefoxPage(connection)
        finally:
            process.terminate()
