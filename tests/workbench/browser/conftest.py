"""The pages in the system's Chromium, against the real server. The model is fitted only when a test says so."""

import re
import shutil
import socket
import threading
from contextlib import ExitStack

import numpy as np
import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 90_000
FLAGS = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="module")  # Playwright holds this thread's event loop, which other tests may want
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("the browser tests need chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS.split())]
        yield playwright.chromium.launch(executable_path=program, args=flags)


class Site:
    """A bench on a port of its own."""

    def __init__(self, bench):
        self.bench, self.port = bench, 0
        self.start()

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.bench.project.set(address=f"http://127.0.0.1:{self.port}")
        config = uvicorn.Config(self.bench.app, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=1)
        self.server = uvicorn.Server(config)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.thread.start()

    def stop(self):
        self.server.should_exit = True
        self.thread.join()

    def link(self, rater="owner"):
        return self.bench.project.invite(rater)

    def teach(self, n=10):
        """Give the owner's first labels, and fit."""
        self.bench.work(n)
        assert self.bench.train()["model"]
        return self.said()

    def said(self, rater="owner"):
        return {item: label or "skip" for item, label in self.bench.said(rater=rater).items()}


class Tab:
    def __init__(self, page):
        self.page = page
        self.stage, self.name = page.locator(".stage[data-ready]"), page.locator(".caption .name")
        self.banner, self.toast = page.locator("#banners"), page.locator("#toast")

    def ready(self):
        """Wait until the item can be answered, and give its id."""
        expect(self.stage).to_be_visible()
        return self.name.text_content()

    def press(self, key):
        item = self.ready()
        self.page.keyboard.press(key)
        return item

    def go(self, view):
        self.page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(self.page).to_have_title(re.compile(f"^{view}"))

    def click(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def settle(self):
        """Wait until the server has all the answers."""
        expect(self.page.locator("#saved")).to_have_attribute("data-waiting", "0")


@pytest.fixture
def serve(browser, bench_of):
    with ExitStack() as stack:

        def start(*given, **options):
            site = Site(bench_of(*given, **options))
            stack.callback(site.stop)
            return site

        yield start


@pytest.fixture
def visit(browser, serve):
    """Opens a link, in a new browser or `beside` a tab. Any error in the console that is not in `faults` fails."""
    errors = []
    with ExitStack() as stack:

        def open_tab(link, beside=None, faults=None, **device):
            def note(message):
                if message.type == "error" and not (faults and re.search(faults, message.text)):
                    errors.append(message.text)

            device.setdefault("viewport", {"width": 1000, "height": 620})
            context = beside.page.context if beside else stack.enter_context(browser.new_context(**device))
            context.set_default_timeout(PATIENCE_MS)
            page = context.new_page()
            page.on("console", note)
            page.on("pageerror", lambda error: errors.append(error.stack))
            page.goto(link)
            return Tab(page)

        yield open_tab
        assert errors == []


@pytest.fixture
def paint():
    def write(path, colour, seed=0):
        noise = np.random.default_rng(seed).integers(0, 60, (24, 24, 3))
        path.parent.mkdir(exist_ok=True)
        Image.fromarray((noise + {"blue": (40, 60, 170), "red": (170, 40, 60)}[colour]).astype(np.uint8)).save(path)

    return write


@pytest.fixture
def pictures(serve, paint, tmp_path):
    """A site with 60 blue and red pictures."""
    truth = {f"{n:02}.png": ("blue", "red")[n % 2] for n in range(60)}
    for seed, (name, colour) in enumerate(truth.items()):
        paint(tmp_path / "images" / name, colour, seed)
    return serve(tmp_path / "images", truth, ["blue", "red"])
