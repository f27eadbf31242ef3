"""The wheel holds the whole app, and runs it from outside the checkout."""

import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from browser.driver import App, running_server
from tokenloupe.workspace.paths import APP_FOLDER, SAMPLE_FOLDER


@pytest.mark.slow
def test_the_wheel_starts_on_a_sub_page_with_no_network(page, tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, APP_FOLDER]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    installed = tmp_path / "site/tokenloupe/_app"
    assert len(list(installed.rglob("*.txt"))) == len(list(SAMPLE_FOLDER.rglob("*.txt")))
    assert (installed / ".streamlit/config.toml").is_file()
    (installed / "sample_data/welcome.txt").write_text("From the wheel")

    places = {"PYTHONPATH": tmp_path / "site", "HF_HUB_CACHE": tmp_path, "TIKTOKEN_CACHE_DIR": tmp_path}
    with running_server(tmp_path, by_command=True, **places) as url:
        app = App(page, url).open("splits")
        expect(app.editor).to_have_value("From the wheel")
        expect(app.counts).to_have_count(4)
        expect(page.get_by_test_id("stSidebar")).to_contain_text("built-in tokenizers, because HF_HUB_OFFLINE is set")
        expect(page.get_by_role("dialog")).to_have_count(0)
        app.editor.fill("live")
        app.wait_for_text(4)
        page.goto("about:blank")
