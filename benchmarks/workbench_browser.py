"""A project's pages in the system's Chromium."""

import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from workbench_served import caller, served

from fewlabels.project import Project

FLAGS = "gpu quic background-networking component-update sync"


@contextmanager
def opened(folder, **device):
    """Serve a project. Yield the owner's page, and a function that calls the API as the owner."""
    with Project(folder) as project:
        token = project.invite("owner").partition("=")[2]
    if (program := shutil.which("chromium")) is None:
        raise SystemExit("This needs chromium on the PATH.")
    with served(folder) as (_, address), sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS.split())]
        page = playwright.chromium.launch(executable_path=program, args=flags).new_page(**device)
        page.set_default_timeout(300_000)
        page.goto(f"http://{address}/#token={token}")
        yield page, lambda *request: caller(address, token)(*request)


def wait_for_fit(call, after):
    """Wait until there is a later model than this one and no fit is under way. The result is its number."""
    while (status := call("status"))["model"] <= after or status["state"] != "ready":
        if status["state"] == "failed":
            raise SystemExit(status["error"])
        time.sleep(0.2)
    return status["model"]
