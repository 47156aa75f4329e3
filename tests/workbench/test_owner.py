import zipfile
from io import BytesIO

import polars as pl


def test_a_link_works_until_it_is_revoked_and_its_labels_stay(table_bench):
    owner, ann, earlier = table_bench.owner, table_bench.rater("Bo"), table_bench.rater("owner")
    invited = owner.call("raters", {"name": " <b>Ann</b> ", "cost": 4})
    ann.headers["Authorization"] = f"Bearer {invited['link'].partition('=')[2]}"
    table_bench.work(3, ann)
    listed = owner.call("raters/revoke", {"name": "<B>ann</b>"})["raters"][-1]
    assert [listed[name] for name in ("name", "active", "cost", "labels")] == ["<b>Ann</b>", False, 4, 3]
    ann.call("next", status=401)
    owner.call("raters", {"name": "Owner"}, 400)
    owner.call("raters/revoke", {"name": "owner"})
    assert [client.get("/api/status").status_code for client in (owner, earlier)] == [200, 401]


def test_classes_can_come_later(bench_of):
    bench = bench_of({"size": [1, 2, 4]}, classes=None)
    assert (len(bench.owner.ids()), bench.train()["state"]) == (3, "waiting")
    assert "no classes yet" in bench.owner.say({"0": "a"}, status=400)["error"]
    bench.owner.call("classes", {"names": ["a"]}, 400)
    bench.owner.call("classes", {"names": ["a", "b"]})
    bench.owner.say({"0": "a", "2": "b"})
    assert bench.train()["state"] == "ready"


def test_labels_follow_their_class_even_those_still_on_their_way(table_bench):
    owner = table_bench.owner
    table_bench.work(20)
    colour = owner.call("classes", {"names": ["c"]})["classes"][2]["colour"]
    table_bench.train()
    owner.call("classes/rename", {"name": "c", "to": "A"}, 400)
    owner.call("classes/rename", {"name": "c", "to": "=c"})
    assert owner.call("classes/merge", {"name": "b", "into": "=c"})["classes"][1] == {"name": "=c", "colour": colour}
    assert {table_bench.truth[name] for name in owner.ids("grid", label="=c")} == {"b"}
    owner.say({"000": "b", "001": "c"})
    assert (table_bench.train()["state"], set(table_bench.said().values())) == ("ready", {"a", "=c"})
    assert set(pl.read_csv(owner.call("export/labels.csv"))["label"]) == {"a", "'=c"}
    owner.call("classes/merge", {"name": "a", "into": "=c"}, 400)


def test_the_owner_settles_disputed_and_suspect_labels(table_bench):
    owner, truth = table_bench.owner, table_bench.truth
    wrong = {name: "b" if label == "a" else "a" for name, label in truth.items()}
    for rater in ("Ann", "Bo"):
        table_bench.rater(rater).say({name: truth[name] for name in list(truth)[1:60]} | {"000": wrong["000"]})
    table_bench.rater("Cy").say({"001": wrong["001"]})
    table_bench.train()
    cases = {case["id"]: case for case in owner.call("review")["items"]}
    assert [(cases[name]["why"], cases[name]["guess"]) for name in ("001", "000")] == [
        ("disputed", truth["001"]),
        ("suspect", truth["000"]),
    ]
    assert cases["001"]["labels"][-1] == {"rater": "Cy", "label": wrong["001"]}
    assert owner.call("progress")["raters"][0]["accuracy"] > 0.9
    settled = owner.say({"000": truth["000"], "001": "skip"}, "review")
    assert not {"000", "001"} & set(owner.ids("review"))
    assert table_bench.said("gold", "owner") == table_bench.said("hinted", "owner") == {"000": True}
    owner.call("undo", settled)
    assert owner.ids("review") == list(cases)


def test_the_results_come_as_one_file(table_bench):
    table_bench.work(20)
    with zipfile.ZipFile(BytesIO(table_bench.owner.call("export/results.zip"))) as results:
        assert {"labels.csv", "model.fewlabels", "predictions.csv", "report.html"} <= set(results.namelist())


def test_a_failed_fit_is_shown_and_labelling_goes_on(table_bench, monkeypatch):
    table_bench.work(10)
    with monkeypatch.context() as patch:
        patch.setattr("fewlabels.learners.base.FeatureLearner.learn", lambda *_, **__: 1 / 0)
        status = table_bench.train()
        assert (status["state"], status["error"]) == ("failed", "ZeroDivisionError: division by zero")
        assert len(table_bench.work(100)) == 100
    assert table_bench.train()["state"] == "ready"


def test_two_colleagues_are_not_given_one_name_by_mistake(table_bench):
    owner = table_bench.owner
    owner.call("raters", {"name": "Anna"})
    assert "has a link already" in owner.call("raters", {"name": "anna"}, 400)["error"]
    assert owner.call("raters", {"name": "anna", "again": True})["name"] == "Anna"
