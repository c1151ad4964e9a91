import json
import shutil
import sys
from dataclasses import dataclass
from importlib import import_module

import pytest

from treelemma.commands import main


@pytest.fixture(scope="session")
def xgboost_version():
    return tuple(map(int, import_module("xgboost").__version__.split(".")[:2]))


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["treelemma", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Run(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def page():
    """A tab in a real browser. Its test fails on a script error, or on a request for anything but a file."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        tab, faults = browser.new_page(offline=True), []
        tab.on("pageerror", faults.append)
        tab.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url),
        )
        yield tab
        browser.close()
    assert not faults
