"""A finished export in the list of jobs."""

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.jobs.export import Result
from tokenloupe.jobs.queue import Job
from tokenloupe.shards import archive
from tokenloupe.shards.export.summary import loading_code, warnings
from tokenloupe.shards.manifest import ExampleCounts, Manifest, read_manifest
from tokenloupe.shards.stored_files import is_remote
from tokenloupe.ui.parts import exposure, facts, jobs, messages, page
from tokenloupe.ui.parts.streamlit_internals import Container


def draw(job: Job, buttons: Container) -> None:
    """A finished export's summary, with what can be done with it in `buttons`."""
    result, folder, name = msgspec.convert(job.record.result, Result), jobs.output_folder(job), job.folder.name
    exposure.guard(folder)

    def own_manifest() -> Manifest:
        found = read_manifest(job.folder if is_remote(folder) else folder)
        if not found or not result.is_of(found, job.record.request):
            raise InputError(f"{folder} no longer holds this export{', but a later one' if found else ''}.")
        return found

    manifest = own_manifest()
    files = {} if is_remote(folder) else archive.files_of(manifest, folder)
    size = sum(path.stat().st_size for path in files.values())
    messages.note(f"{result.summary} in {folder}")
    if isinstance(examples := manifest.examples, ExampleCounts):
        counts = {
            "tokens trained on": manifest.trained_tokens,
            "examples cut": examples.cut,
            "with nothing to train on": examples.untrained,
            "with an end of turn lost": examples.unended,
            "records left out": manifest.skipped.oversize_documents + manifest.skipped.bad_records,
        }
        facts.show({label: f"{count:,}" for label, count in counts.items()})
    if found := warnings(manifest):
        messages.warning("\n".join(found))
    if size > archive.MOST_BYTES:
        messages.note(f"That is too large for a zip, which takes {show_size(archive.MOST_BYTES)}. Use the folder.")
    if buttons.button("Open in Shards", key=f"open-{name}", icon=":material/search:"):
        st.session_state.shards_wanted = str(folder)
        page.switch_to("shards")
    if files and size <= archive.MOST_BYTES:
        with buttons:
            file_name = f"{manifest.format}-shards.zip"
            page.download("Download zip", file_name, lambda: archive.zipped(own_manifest(), folder), key=f"zip-{name}")
    with buttons.popover("Loading code", key=f"code-{name}"):
        st.code(loading_code(manifest, str(folder)), language="python", wrap_lines=True)
