"""The list of jobs that any page can show.

jobs.start("export", title, request)  # when a button is pressed
jobs.show("export", draw_result)  # `draw_result(job, buttons)` draws a finished job, and adds to its row of buttons
"""

import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import streamlit as st

from tokenloupe.core.addresses import is_url
from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.wording import counted
from tokenloupe.jobs import queue
from tokenloupe.jobs.queue import Job
from tokenloupe.shards.stored_files import path_of
from tokenloupe.ui.parts import assets, exposure, messages
from tokenloupe.ui.parts.page_wording import without_paths
from tokenloupe.ui.parts.short_names import short
from tokenloupe.ui.parts.streamlit_internals import Container

DrawResult = Callable[[Job, Container], object]

_guard = st.components.v2.component("tokenloupe_start", js=assets.read(Path(__file__).with_name("start_button.js")))
_EARLIER_AT_A_TIME = 10
_BADGES = {
    "waiting": ":gray-badge[:material/schedule: Waiting]",
    "running": ":blue-badge[:material/play_arrow: Running]",
    "done": ":green-badge[:material/check: Done]",
    "failed": ":red-badge[:material/error: Failed]",
    "cancelled": ":gray-badge[:material/block: Cancelled]",
    "interrupted": ":orange-badge[:material/pause: Interrupted]",
}


def start_button(row: Container, label: str, *, disabled: bool) -> bool:
    """The page's one button that starts a job. It does nothing while a field holds an invalid number."""
    with st.container(key="start-guard"):
        _guard(key="start-guard-script")
    return row.button(label, key="start-job", type="primary", icon=":material/play_arrow:", disabled=disabled)


def start(kind: str, title: str, request: msgspec.Struct) -> None:
    """Call it before `show`. The same request as that of a job under way starts no other, as after a double click."""
    _attempt(lambda: queue.submit(kind, short(title), request, confined=exposure.exposed(), unless_active=True))


def listed(kind: str | None) -> list[Job]:
    """Newest first; none, with the reason shown, if the workspace cannot be used."""
    try:
        return queue.jobs(kind)
    except InputError as error:
        messages.error(str(error))
        return []


def show(kind: str, draw_result: DrawResult, only: Callable[[Job], bool] = lambda job: True) -> None:
    """The jobs under way and the last one to have run. The others are in a fold. `only` narrows the kind."""
    if problem := st.session_state.pop("job_problem", None):
        messages.error(problem)
    everything = list(filter(only, listed(kind)))
    active = [job for job in everything if job.active]
    ended = sorted((job for job in everything if not job.active), key=lambda job: -job.record.turn)
    if active:
        _follow(kind, {job.folder.name for job in active}, only)
    for job in ended[:1]:
        _card(job, draw_result)
    if earlier := ended[1:]:
        fold = st.expander(counted(len(earlier), "earlier job"), key=f"earlier-{kind}", on_change="rerun")
        if fold.open:
            with fold:
                shown = st.session_state.get("jobs_shown", _EARLIER_AT_A_TIME)
                for job in earlier[:shown]:
                    _card(job, draw_result)
                if len(earlier) > shown:
                    st.button("Show more", on_click=lambda: st.session_state.update(jobs_shown=2 * shown))


def asks_the_same(job: Job, request: msgspec.Struct) -> bool:
    """Apart from how the result is to be saved."""
    asked: dict[str, object] = msgspec.json.decode(msgspec.json.encode(request))
    of_the_saving = {"name": "", "force": False}
    return job.record.request | of_the_saving == asked | of_the_saving


def output_folder(job: Job) -> Path:
    """Where a finished export wrote its shards."""
    out = str(job.record.result.get("out", ""))
    return path_of(out) if is_url(out) else job.folder / out


def duration(seconds: float) -> str:
    """Seconds in words, such as `3 min 20 s`."""
    minutes, rest = divmod(max(1, round(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@st.fragment(run_every=1)
def _follow(kind: str, names: set[str], only: Callable[[Job], bool]) -> None:
    active = [job for job in listed(kind) if job.active and only(job)]
    if {job.folder.name for job in active} != names:
        st.rerun()
    for job in sorted(active, key=lambda job: job.record.turn):
        _card(job, lambda *_: None)


def _card(job: Job, draw_result: DrawResult) -> None:
    record, name = job.record, job.folder.name
    with st.container(border=True, gap="xsmall", key=f"job-{name}"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(_BADGES[record.state], width="content")
            when = time.strftime("%d %b, %H:%M", time.localtime(record.created))
            took = f" · ran for {duration(record.seconds)}" if record.seconds and not job.active else ""
            aside = f'<small style="opacity: 0.72; white-space: nowrap">{when}{took}</small>'
            st.html(f"<b>{messages.escaped(record.title)}</b> &nbsp;{aside}")
        body = st.container(gap="xsmall")
        buttons = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
        with body:
            if record.state == "done":
                try:
                    draw_result(job, buttons)
                except (InputError, OSError, msgspec.ValidationError) as error:
                    messages.error(f"The result cannot be shown. {error}")
            else:
                _status(job)
        with buttons:
            _controls(job)
            log_wanted = st.toggle("Log", key=f"log-{name}")
        if log_wanted:
            st.code(without_paths(job.log()) or "Nothing yet.", language=None, wrap_lines=True, height=180)


def _status(job: Job) -> None:
    record, progress = job.record, job.record.progress
    share = min(1.0, max(0.0, progress.done / progress.total)) if progress.total else 0.0
    if record.error:
        messages.error(record.error)
    elif record.state == "waiting":
        messages.note("It starts when the jobs before it have ended.")
    elif record.state == "running":
        st.progress(share)
        facts = [f"{share:.0%}" if progress.total else f"{duration(record.seconds)} so far", progress.note]
        facts += [f"{show_size(record.speed)}/s"] if record.speed else []
        facts += [f"about {duration(record.seconds_left)} left"] if record.seconds_left else []
        messages.note(" · ".join(filter(None, facts)))
    else:
        cause = "Its process ended" if record.state == "interrupted" else "Stopped"
        messages.note(f"{cause} at {share:.0%}." if progress.total else f"{cause} before the job was done.")


def _controls(job: Job) -> None:
    name = job.folder.name
    if job.active:
        label, waiting = ("Cancelling…", True) if job.cancelling else ("Cancel", False)
        st.button(
            label, key=f"cancel-{name}", disabled=waiting, on_click=_attempt, args=(lambda: queue.cancel(job.folder),)
        )
        return
    if job.record.state != "done" and job.record.request:
        st.button("Resume", key=f"resume-{name}", on_click=_resume, args=(job,))
    with st.popover("Delete", key=f"ask-{name}"):
        messages.note(f"This removes {job.folder} and all in it. What the job wrote elsewhere stays.")
        st.button("Delete for good", key=f"delete-{name}", on_click=_attempt, args=(lambda: queue.delete(job.folder),))


def _resume(job: Job) -> None:
    _attempt(lambda: queue.resume(job.folder, confined=exposure.exposed()))


def _attempt(action: Callable[[], object]) -> None:
    try:
        action()
    except InputError as error:
        st.session_state.job_problem = str(error)
