import numpy as np
import pytest

from fewlabels.core.answers import Selected
from fewlabels.project import Project, import_labels
from fewlabels.project.learning import Snapshot


def test_a_script_needs_only_the_token_and_ids_may_be_numbers(bench_of):
    bench = bench_of({"size": [1.5, None, 4], "stain": ["HE", "PAS", "HE"]}, classes="01")
    items = {item["id"]: item for item in bench.owner.call("next", n=5)["items"]}
    assert (sorted(items), items["1"]["card"]) == (["0", "1", "2"], [["size", None], ["stain", "PAS"]])
    sent = bench.owner.post("/api/labels", content='{"labels": [{"id": 2, "label": 1}, {"id": "0", "label": "0"}]}')
    assert (sent.status_code, bench.said(), bench.owner.ids()) == (200, {"2": "1", "0": "0"}, ["1"])


def test_the_queue_keeps_its_head_through_fits_and_restarts(table_bench):
    table_bench.work(10)
    head = table_bench.owner.ids(n=5)
    table_bench.train()
    assert table_bench.owner.ids(n=8)[:5] == head == table_bench.restarted().owner.ids(n=5)


def test_the_queue_is_the_loops_own_plan(bench_of, blobs):
    features, truth = blobs(1500, "ab", gap=5)
    bench = bench_of(features, dict(zip(map(str, range(1500)), truth, strict=True)))
    bench.work(20)
    bench.train()
    plan = Snapshot.of(bench.project).loop().assignments(60, {"owner": 1}, each=60)
    ids = bench.work(10)
    selected, weights = bench.said("selected"), bench.said("weight")
    for how, n in ((Selected.CHOSEN, 8), (Selected.AUDIT, 2)):
        planned = plan[plan.selected == how]
        expected = list(zip(map(str, planned.ids), planned.weights.tolist(), strict=True))[:n]
        assert [(name, weights[name]) for name in ids if selected[name] == how] == expected


@pytest.mark.parametrize("n", [150, 1500])
def test_the_audit_passes_over_no_item_for_being_far_down_the_plan(bench_of, blobs, n):
    features, truth = blobs(n, "ab", gap=1)
    bench = bench_of(features, dict(zip(map(str, range(n)), truth, strict=True)))
    bench.work(10)
    bench.trainer.step()
    board, queues = bench.desk.board, bench.desk.background.queues
    order = [board.ids[row] for row in board.audit_order]
    asked = bench.owner.ids(n=60, audit=True)
    assert set(order[:40]) <= {*asked, *bench.said()}
    assert set(asked) & {planned.question.id for planned in queues.by_rater[0]}
    assert bool(queues.draws) == (n == 1500)


def test_audit_questions_that_others_hold_do_not_stop_the_accuracy(table_bench, monkeypatch):
    held = {name for who in ("Ann", "Bo", "Cy") for name in table_bench.rater(who).ids(n=2, audit=True)}
    assert not held & set(table_bench.work(20, audit=True))
    table_bench.train()
    assert table_bench.owner.call("progress")["estimate"]["accuracy"] > 0.8
    monkeypatch.setattr("fewlabels.workbench.queues._PAUSE", -1)
    assert set(table_bench.work(6, audit=True)) == held


def test_with_no_fit_two_raters_share_the_pool_and_then_give_second_opinions(table_bench):
    ann, bo = map(table_bench.rater, ("Ann", "Bo"))
    turns = [table_bench.work(50, rater) for _ in range(6) for rater in (ann, bo)]
    assert sorted(name for turn in turns[:6] for name in turn) == sorted(table_bench.truth)
    assert table_bench.said(rater="Ann") == table_bench.said(rater="Bo") == table_bench.truth
    assert ann.call("next") == {"items": [], "left": 0}


def test_an_absent_raters_questions_go_to_others(table_bench, monkeypatch):
    held = table_bench.rater("Ann").ids(n=5)
    monkeypatch.setattr("fewlabels.project.asked.AWAY", -1)
    assert table_bench.owner.ids(n=5) == held


def test_how_an_item_was_selected_is_the_servers_to_say_even_after_a_restart(table_bench):
    asked = table_bench.owner.ids(n=5)
    other = min(table_bench.truth.keys() - set(asked))
    claims = {"label": "a", "selected": "audit", "hinted": True, "gold": True, "rater": "Bo"}
    table_bench.restarted().owner.call("labels", {"labels": [{"id": name, **claims} for name in (*asked, other)]})
    table_bench.owner.say({asked[2]: "b"})
    assert [table_bench.said("selected", "owner")[name] for name in (*asked, other)] == [1, 1, 2, 1, 1, 0]
    assert not any([*table_bench.said("hinted").values(), *table_bench.said("gold").values()])


def test_a_retry_counts_once_with_or_without_a_key(table_bench):
    owner = table_bench.owner
    assert [owner.say({"000": "a"})["taken"] for _ in range(2)] == [1, 0]
    first = owner.say({"001": "a"}, key="k")
    owner.say({"001": "b"})
    assert table_bench.restarted().owner.say({"001": "a"}, key="k") == first
    assert table_bench.rater("Ann").say({"002": "a"}, key="k")["batch"] != first["batch"]
    assert Snapshot.of(table_bench.project).answers.label.tolist() == ["a", "b", "a"]


def test_undo_brings_back_the_question_or_the_label_before(table_bench):
    owner = table_bench.owner
    head = owner.ids(n=3)
    first, second = owner.say({head[0]: "a", head[1]: "skip"}), owner.say({head[0]: "b"})
    assert [batch["count"] for batch in owner.call("history")["batches"]] == [1, 2]
    assert (owner.ids(n=1), owner.call("status")["mine"]) == (head[2:], 1)
    table_bench.rater("Ann").call("undo", second, 400)
    for _ in range(2):
        owner.call("undo", second)
        assert owner.call("item", id=head[0])["mine"] == "a"
    owner.call("undo", first)
    assert (owner.ids(n=3), table_bench.said()) == (head, {})


@pytest.mark.parametrize(
    ("bad", "message"), [({"7": "a"}, "'7'"), ({"001": "bb"}, "nearest is 'b'"), ({"001": None}, "labels.1.label")]
)
def test_a_request_is_taken_whole_or_not_at_all(table_bench, bad, message):
    assert message in table_bench.owner.say({"000": "a", **bad}, status=400)["error"]
    assert table_bench.said() == {}


def test_true_is_no_id(bench_of):
    bench = bench_of({"id": ["1", "1.5"], "size": [1, 2]})
    bench.owner.say({True: "a"}, status=400)
    bench.owner.say({1.0: "a", 1.5: "b"})
    assert list(bench.said().values()) == ["a", "b"]


def test_another_command_is_seen_at_once(table_bench):
    head = table_bench.owner.ids(n=2)
    with Project(table_bench.project.folder) as other:
        import_labels(other, {"id": head[:1], "label": ["a"]})
    assert table_bench.owner.ids(n=1) == head[1:]


def test_slides_of_features_are_asked_about_whole(bench_of, slides):
    bench = bench_of(slides(8), {f"s{n}": "ab"[n % 2] for n in range(8)}, learner="auto")
    assert bench.owner.call("next", n=1)["items"][0]["card"] == [["items", 12]]
    first = bench.work(5)
    assert bench.train()["state"] == "ready"
    assert sorted(first + bench.work(5)) == sorted(bench.truth)
    assert set(bench.said("level").values()) == {1}


@pytest.mark.parametrize("learner", ["auto", "miles"])
def test_once_slide_labels_lead_the_queue_and_the_figures_are_about_slides(bench_of, learner):
    size = np.random.default_rng(0).normal(size=(40, 4))
    size[1::2, 0] += 9
    table = {"id": [f"t{n}" for n in range(160)], "bag": [f"s{n // 4}" for n in range(160)], "size": size.ravel()}
    bench = bench_of(table, {f"s{n}": "ab"[n % 2] for n in range(40)}, learner=learner)
    bench.owner.say(dict(list(bench.truth.items())[:20]))
    assert bench.train()["state"] == "ready"
    assert bench.owner.call("progress")["estimate"]["accuracy"] > 0.9
    assert set(bench.work(20)) == set(list(bench.truth)[20:])
