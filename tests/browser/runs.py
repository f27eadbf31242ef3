"""Whether the server still owes the page a run of its script.

The page's own state says "not running" from a click until the server answers, which on a busy machine is long enough
for a test to go on too early. So this follows the messages between the two.
"""

import time

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from browser.driver import PATIENCE


class Runs:
    def __init__(self, page):
        self._page, self._state = page, "idle"

    def __enter__(self):
        self._page.on("websocket", self._follow)
        return self

    def __exit__(self, *_):
        self._page.remove_listener("websocket", self._follow)

    def wait(self):
        """Gives whether there was anything to wait for."""
        owed, deadline = self._state != "idle", time.monotonic() + PATIENCE / 1000
        while self._state != "idle":
            assert time.monotonic() < deadline, f"a run of the script is still {self._state}"
            self._page.wait_for_timeout(20)  # lets Playwright deliver the messages
        return owed

    def _follow(self, socket):
        self._state = "asked for"
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    def _sent(self, data):
        message = BackMsg.FromString(data)
        # A fragment's timer may fire after the fragment has gone, and then gets no answer.
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self._state = "asked for"

    def _received(self, data):
        message = ForwardMsg.FromString(data)
        if message.HasField("new_session"):
            self._state = "under way"
        elif message.HasField("script_finished") and self._state == "under way":
            self._state = "asked for" if message.script_finished == message.FINISHED_EARLY_FOR_RERUN else "idle"
