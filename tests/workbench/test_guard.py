import re
from pathlib import Path

import pytest

from fewlabels.workbench.routes import labelling, overview, owner, pictures, slides


def routes(*modules):
    return [(min(route.methods), f"/api{route.path}") for module in modules for route in module.router.routes]


EVERY = routes(labelling, overview, pictures, slides, owner)


def test_the_manual_has_every_route():
    manual = (Path(__file__).parents[2] / "docs" / "http.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`(GET|POST) (/api/[\w./]+)`", manual)) == set(EVERY)


def test_every_route_needs_a_token_and_the_owners_need_the_owners(table_bench):
    ann = table_bench.rater("Ann")
    assert {ann.request(method, path, json={}).status_code for method, path in routes(owner)} == {403}
    token = ann.headers.pop("Authorization").split()[1]
    for sent in ({}, {"headers": {"Authorization": f"Bearer {token[:-1]}"}}, {"params": {"token": token}}):
        assert {ann.request(method, path, **sent).status_code for method, path in EVERY} == {401}
    page = ann.get("/")
    assert (page.status_code, page.headers["Referrer-Policy"]) == (200, "no-referrer")
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]
    assert ann.get("/static/%2e%2e/app.py").status_code == 404


def test_only_the_servers_own_host_and_origin_are_answered(table_bench):
    local, proxied = table_bench.owner, table_bench.restarted(public="https://lab.example.org/tiles").owner
    for headers, statuses in [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, [200, 200]),
        ({"Host": "[::1]:9000"}, [200, 200]),
        ({"Host": "lab.example.org", "Origin": "https://lab.example.org"}, [403, 200]),
        ({"Origin": "https://lab.example.org"}, [403, 200]),
        ({"Host": "lab.example.org", "Origin": "http://lab.example.org"}, [403, 403]),
        ({"Host": "localhost.example.org"}, [403, 403]),
        ({"Origin": "http://127.0.0.1:9000"}, [403, 403]),
        ({"Origin": "null"}, [403, 403]),
    ]:
        assert [client.get("/api/status", headers=headers).status_code for client in (local, proxied)] == statuses


def test_a_fault_of_the_project_never_tells_the_browser_to_drop_a_label(table_bench):
    project = table_bench.project
    items = project.log.settings["items"]
    project.set(items={**items, "file": "items-gone.parquet"})
    assert "is missing" in table_bench.owner.say({"000": "a"}, status=503)["error"]
    project.set(items=items)
    table_bench.owner.say({"000": "a"})
    project.log.append("from the future")
    assert "damaged" in table_bench.owner.say({"001": "a"}, status=503)["error"]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("labels", b"{"),
        ("labels", b"\xff\xfe\xfd"),
        ("labels", b"[" * 100_000),
        ("labels", rb'{"labels": [{"id": "\ud800", "label": "a"}]}'),
        ("labels", rb'{"labels": [], "key": "\ud800"}'),
        ("labels", b'{"labels": [{"id": "000", "label": NaN}]}'),
        ("labels", b'{"labels": [{"id": "000", "label": 1' + b"0" * 400 + b"}]}"),
        ("undo", b'{"batch": 1' + b"0" * 40 + b"}"),
        ("raters", b'{"name": "Ann", "cost": NaN}'),
        ("raters", rb'{"name": "A\u0000"}'),
        ("classes", b'{"names": [" "]}'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_gets_a_sentence(table_bench, route, body):
    answer = table_bench.owner.post(f"/api/{route}", content=body)
    assert (answer.status_code, list(answer.json())) == (400, ["error"])
