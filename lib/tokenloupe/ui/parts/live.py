"""A route that answers a keystroke directly. A Streamlit rerun redraws the whole page, which takes twice as long.

An address is a secret of the tab that it was given to. If the route does not answer, the editor falls back on a rerun.
"""

import secrets
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from tokenloupe.core.errors import InputError

LONGEST_TEXT = 50_000  # characters; a longer one needs the page's progress bar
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


async def _respond(request: Request) -> Response:
    channel = _open.get(f"live/{request.path_params['name']}")
    if channel is None:
        return Response(status_code=404)
    try:
        body = b""
        async for part in request.stream():
            if len(body := body + part) > _LONGEST_REQUEST:
                return Response(status_code=413)
        answer = await run_in_threadpool(channel.answer, body)
    except (InputError, ClientDisconnect):
        return Response(status_code=422)  # the rerun shows why
    # Naming an encoding keeps the server from compressing it, which takes longer than it saves.
    return Response(answer, media_type="application/octet-stream", headers={"Content-Encoding": "identity"})


ROUTE = Route("/live/{name}", _respond, methods=["POST"])
