"""The server's side of its background work: it keeps that running, and holds what was last published."""

import threading
import time
from pathlib import Path
from typing import Any

from fewlabels.workbench.children import ENDED, Child
from fewlabels.workbench.fits import HeldOut, Model, Queues, Report, State, no_report

_LONGEST_REST = 60.0


class Background:
    """Each attribute is replaced whole, so any thread may read it with no lock.

    `fits` counts the changes of `model`.
    """

    def __init__(self, folder: Path) -> None:
        self.state, self.intake = State("starting"), State("idle")
        self.queues: Queues | None = None
        self.model: Model | None = None
        self.report: Report | None = None
        self.fits = 0
        self._folder = folder
        self._children: set[Child] = set()
        self._lock, self._stopped, self._trained = threading.Lock(), threading.Event(), threading.Event()

    def start(self) -> None:
        """Start the trainer and then the reporter, and each again whenever it ends."""
        for job in ("train", "report"):
            threading.Thread(target=self._keep_running, args=[job], daemon=True).start()

    def stop(self) -> None:
        """End all the work."""
        with self._lock:
            self._stopped.set()
            self._trained.set()
            for child in self._children:
                child.stop()

    def take(self, message: Any) -> None:
        """Keep something that a `Trainer` or a `Reporter` published."""
        match message:
            case State():
                # A failure stays on show until a fit succeeds.
                self.state = self.state if (self.state.state, message.state) == ("failed", "training") else message
            case Queues():
                self.queues = message
            case Report():
                self.report = message
            case _:
                with self._lock:
                    if isinstance(message, HeldOut):
                        self.model = self.model and message.into(self.model)
                    else:
                        self.model = message and message.over(self.model)
                        self._trained.set()
                    self.fits += 1

    def take_in(self) -> State:
        """Start to take in new files, unless that is under way."""

        def work() -> None:
            self.intake = self._start("intake").result()

        with self._lock:
            if self.intake.state != "running":
                self.intake = State("running")
                threading.Thread(target=work, daemon=True).start()
            return self.intake

    def export(self, out: Path) -> State:
        """Write a zip file of the results in a folder. Its path is the message."""
        return self._start("export", out).result()

    def _start(self, job: str, *paths: Path) -> Child:
        with self._lock:
            child = Child(job, self._folder, *paths)
            self._children = {child, *(other for other in self._children if other.process.returncode is None)}
            if self._stopped.is_set():
                child.stop()
            return child

    def _keep_running(self, job: str) -> None:
        if job == "report":
            self._trained.wait()
        rest = 0.0
        while not self._stopped.wait(rest):
            start, message = time.monotonic(), None
            for message in self._start(job):
                self.take(message)
            if job == "train":
                self.state = message if isinstance(message, State) and message.state == "failed" else ENDED
            else:
                self.report = no_report(f"the test of the model failed. {ENDED.message}")
            rest = 1 if time.monotonic() - start > _LONGEST_REST else min(_LONGEST_REST, 2 * rest + 1)
