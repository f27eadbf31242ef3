"""A route that answers a keystroke directly. A Streamlit rerun redraws the whole page, which takes twice as long.

An address is a secret of the tab that it was given to. If the route does not answer, the editor falls back on a rerun.
"""

import secrets
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakValueDictionary

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from tokenloupe.core.errors import InputError

LONGEST_TEXT = 200_000  # characters that can be typed in; a browser's text area stalls on more
_LONGEST_REQUEST = 8 * LONGEST_TEXT

Answer = Callable[[bytes], bytes]


class Edition(NamedTuple):
    """Which state of an editor's text the panels show. The view never goes back to an earlier one."""

    revision: str
    serial: int


class Channel:
    """One tab's address. It closes when the tab's session lets go of it."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer
        self.address = f"live/{secrets.token_hex()}"
        _open[self.address] = self


_open: WeakValueDictionary[str, Channel] = WeakValueDictionary()


def channel(name: str, answer: Answer) -> Channel:
    """This tab's channel of that name, which from now on answers with `answer`."""
    kept: Channel = st.session_state.setdefault(f"live_channel_{name}", Channel(answer))
    kept.answer = answer
    return kept


async def _respond(request: Request) -> Response:
    found = _open.get(f"live/{request.path_params['name']}")
    if found is None:
        return Response(status_code=404)
    try:
        body = b""
        async for part in request.stream():
            if len(body := body + part) > _LONGEST_REQUEST:
                return Response(status_code=413)
        answer = await run_in_threadpool(found.answer, body)
    except (InputError, ClientDisconnect):
        return Response(status_code=422)  # the rerun shows why
    # Naming an encoding keeps the server from compressing it, which takes longer than it saves.
    return Response(answer, media_type="application/octet-stream", headers={"Content-Encoding": "identity"})


ROUTE = Route("/live/{name}", _respond, methods=["POST"])
