from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image
from starlette.testclient import TestClient

from fewlabels.project import Project, create_project
from fewlabels.project.learning import Snapshot
from fewlabels.workbench.app import make_app
from fewlabels.workbench.reporting import Reporter
from fewlabels.workbench.trainer import Trainer


class Client(TestClient):
    """A rater's script."""

    def call(self, route, body=None, status=200, **query):
        method = "GET" if body is None else "POST"
        response = self.request(method, f"/api/{route}", params=query or None, json=body)
        assert response.status_code == status, response.text
        return response.json() if "json" in response.headers["content-type"] else response.content

    def ids(self, route="next", **query):
        return [item["id"] for item in self.call(route, **query)["items"]]

    def say(self, labels, route="labels", status=200, **more):
        return self.call(route, {"labels": [{"id": i, "label": c} for i, c in labels.items()], **more}, status)


class Bench:
    """A served project whose trainer runs only when it is told to."""

    def __init__(self, stack, folder, truth, public=None):
        self.stack, self.truth = stack, truth
        self.project = stack.enter_context(Project(folder))
        self.app = make_app(self.project, public)
        self.desk, self.owner = self.app.state.desk, self.rater("owner")
        self.trainer = Trainer(stack.enter_context(Project(folder)), self.desk.background.take)
        self.reporter = Reporter(stack.enter_context(Project(folder)), self.desk.background.take)

    def rater(self, name):
        token = self.project.invite(name).partition("=")[2]
        return Client(self.app, "http://127.0.0.1", headers={"Authorization": f"Bearer {token}"})

    def restarted(self, **options):
        return Bench(self.stack, self.project.folder, self.truth, **options)

    def train(self):
        self.trainer.step()
        self.reporter.step()
        return self.owner.call("status")

    def work(self, n, rater=None, **query):
        """Answer the next questions rightly."""
        ids = (rater or self.owner).ids(n=n, **query)
        (rater or self.owner).say({name: self.truth[name] for name in ids})
        return ids

    def said(self, column="label", rater=None):
        answers = Snapshot.of(self.project).answers
        answers = answers if rater is None else answers[answers.rater == rater]
        return dict(zip(answers.id.tolist(), getattr(answers, column).tolist(), strict=True))


@pytest.fixture
def bench_of(tmp_path):
    with ExitStack() as stack:

        def make(source, truth=None, classes="ab", learner="logistic", **options):
            create_project(tmp_path / "study", source, classes and list(classes), learner=learner, **options).close()
            return Bench(stack, tmp_path / "study", truth)

        yield make


@pytest.fixture
def table_bench(bench_of, blobs):
    features, truth = blobs(300, "ab", gap=5)
    ids = [f"{row:03}" for row in range(300)]
    return bench_of({"id": ids, **{f"f{j}": features[:, j] for j in range(3)}}, dict(zip(ids, truth, strict=True)))


@pytest.fixture
def slide_bench(bench_of, tmp_path):
    """One image of 20 by 10 tiles of 16 pixels: a on its left half, and b on its right."""
    pixels = np.random.default_rng(0).integers(0, 60, (160, 320, 3)) + np.repeat([[150, 40, 90], [60, 40, 150]], 160, 0)
    (tmp_path / "slides").mkdir()
    Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "slides" / "s.png")
    truth = {f"s.png:{x}:{y}": "ab"[x // 160] for x in range(0, 320, 16) for y in range(0, 160, 16)}
    return bench_of(tmp_path / "slides", truth, reading={"tile": 16, "slide_mpp": 0.5})
