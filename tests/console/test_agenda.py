"""The day's promises, across several days, with no calendar and no vendor."""

import re

import pytest
from playwright.sync_api import expect

from viska_pipeline.console import wording
from viska_pipeline.health.readings import read_brief
from viska_pipeline.wiring.health.routines.feature import build_brief, fill_section_health

MORE = "Address,Zip,Owner,Phone 1\n" + "".join(
    f"{n} Ash St,78640,Owner {'ABC'[n - 4]} Ash,512555010{n}\n" for n in (4, 5, 6)
)


def record(page, key, **fields):
    page.wait_for_load_state()
    page.keyboard.press(key)
    form = page.locator(":popover-open")
    for name, text in fields.items():
        form.locator(f"[name={name}]").fill(text)
    with page.expect_navigation():
        form.get_by_role("button", name="Record").click()


def agenda(page):
    page.goto("/")
    return re.sub(r"\s+", " ", page.locator("#agenda").inner_text())


def test_promises_come_up_until_they_are_kept(app, leads, page, clock, tx):
    assert "Nothing is due" in agenda(page)
    page.goto("/leads/1")
    record(page, "5", at="2027-03-11T14:00")
    record(page, "4", at="2027-03-10T15:30", note="after her shift")
    record(page, "6", amount="185000")
    assert agenda(page) == (
        "Agenda Today 3:30 PM CST Call back · Lee Park, 2 Oak St after her shift Coming up"
        " Thu Mar 11, 2:00 PM CST Appointment · Dana Reed, 1 Oak St"
        " Fri Mar 12 Offer of $185,000 awaits an answer · Ida Moss, 3 Elm St"
    )

    clock.advance(days=2)
    assert re.search(
        r"Overdue Thu .* how it went Wed .* Call back .* Today Today Offer", agenda(page)
    )
    build_brief(app)
    brief = read_brief(tx)["text"]
    assert "Agenda: 2 overdue, 1 today\n- Overdue, Thu Mar 11, 2:00 PM CST: Appointment" in brief
    page.goto("/calls")
    expect(page.locator("main")).to_contain_text("Follow up on the offer")
    expect(page.locator("main")).not_to_contain_text("12:00 AM")

    page.goto("/leads/1")
    record(page, "7", amount="150000")
    page.goto("/leads/2")
    record(page, "3")
    tx.execute("UPDATE deals SET closing_date = '2027-03-13'")
    assert re.fullmatch(
        r"Agenda Today .*Ida.* Coming up Sat Mar 13 Closing · Dana .*", agenda(page)
    )
    expect(page.locator("#measures tr", has_text="Contracts")).to_have_text(re.compile("111"))

    clock.advance(days=2)
    page.goto("/leads/2")
    page.get_by_label("Why it is withdrawn").fill("I pressed the wrong key")
    page.get_by_role("button", name="Withdraw").first.click()
    expect(page.locator("#recorded")).to_contain_text("Withdrawn")
    assert re.fullmatch(r"Agenda Overdue .*Closing.*Offer.*Call back.*", agenda(page))


def test_a_due_call_back_cuts_in_and_the_list_goes_on(leads, ingest, post, console, clock):
    ingest("leads", "more.csv", MORE)

    def act(path, outcome):
        page, _, place = path.partition("?")
        if outcome == "skip":
            return console.get(f"{page}/next?{place}", follow_redirects=False).headers["location"]
        return post(f"{page}/outcome?{place}", outcome=outcome)["next"]

    post("/leads/1/outcome", outcome="call_back", at="2027-03-10T08:30")
    path = act("/leads/3?county=Hays", "skip")
    assert path == "/leads/4?county=Hays"
    clock.advance(minutes=31)
    path = act(path, "no_answer")
    assert path.startswith("/leads/1?")
    path = act(path, "skip")
    assert path.startswith("/leads/5?")
    assert act(path, "skip").startswith("/leads/6?")


def test_a_barred_number_is_not_offered_and_its_promise_goes(leads, post, read, gateway):
    post("/leads/1/outcome", outcome="wrong_number", phone="+15125550101")
    assert set(re.findall(r'<option value="(\+\d+)"', read("/leads/1"))) == {"+15125550111"}
    post("/leads/2/outcome", outcome="call_back", at="2027-03-11T10:00")
    assert "Lee Park" in read("/")
    gateway.post("/opt-out", json={"contact": "5125550102", "source": "a letter"})
    assert "Lee Park" not in read("/")
    assert "will not come up" in post("/leads/2/outcome", outcome="offer")["notice"]


def test_large_text_on_a_phone_does_not_scroll_sideways(app, leads, page, post):
    post("/leads/1/outcome", outcome="offer", amount="185000")
    fill_section_health(app)
    build_brief(app)
    page.set_viewport_size({"width": 360, "height": 740})
    for path in ("/", "/calls", "/leads/1", "/funnel", "/import", "/set-up"):
        page.goto(path)
        page.evaluate("document.documentElement.style.fontSize = '200%'")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_idle_gauges_are_shown_only_on_request(app, read):
    fill_section_health(app)
    assert "Booking errors" not in read("/") and "Booking errors" in read("/", all_gauges=1)


@pytest.mark.parametrize("text", ["odd.csv has landed", "ann@example.com wrote"])
def test_a_name_keeps_its_case(text):
    assert wording.sentence(text) == text and wording.sentence("it is. so") == "It is. so"
