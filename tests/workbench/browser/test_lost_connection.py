"""Answers wait in the browser, and count once."""

from playwright.sync_api import expect

OFFLINE = "net::ERR_"


def times_given(site):
    return sum(len(batch.labels) for batch in site.bench.project.log.labels.batches.values() if not batch.undone)


def test_labelling_goes_on_in_two_tabs_while_the_server_is_away(serve, visit):
    site = serve({"id": list("pqrstuvw"), "size": range(8)})
    link = site.link()
    tab = visit(link, faults=OFFLINE)
    other = visit(link, beside=tab, faults=OFFLINE)
    assert tab.ready() == other.ready()
    site.stop()
    first, second, _ = map(tab.press, "121")
    tab.page.keyboard.press("z")
    for each in (tab, other):
        expect(each.banner).to_contain_text("The server cannot be reached. 4 answers kept")
    site.start()
    for each in (tab, other):
        each.settle()
        expect(each.banner).to_be_empty()
    assert site.said() == {first: "a", second: "b"}
    assert times_given(site) == 2


def test_answers_outlast_the_page_and_wait_for_their_own_rater(pictures, visit):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    tab = visit(pictures.link("first"), faults=OFFLINE)
    tab.page.route("**/api/labels", lose_the_reply)
    given = {tab.press("1"): "blue", tab.press("2"): "red"}
    tab.page.reload()
    assert tab.ready() not in given
    expect(tab.page.locator("#saved")).to_have_attribute("data-waiting", "2")
    tab.page.goto("about:blank")

    other = visit(pictures.link("second"), beside=tab)
    own = other.press("1")
    other.settle()
    assert pictures.said("second") == {own: "blue"}
    assert len(pictures.said("first")) == 1

    again = visit(pictures.link("first"), beside=tab)
    again.settle()
    assert pictures.said("first") == given
    assert times_given(pictures) == 3


def test_a_refused_answer_is_shown_and_holds_up_no_other(pictures, visit):
    tab = visit(pictures.link(), faults="400")
    tab.page.route("**/api/labels", lambda route: route.fulfill(status=400, json={"error": "No such item."}), times=1)
    _, second = map(tab.press, "12")
    expect(tab.banner).to_contain_text("1 answer could not be saved. No such item.")
    tab.settle()
    assert pictures.said() == {second: "red"}
