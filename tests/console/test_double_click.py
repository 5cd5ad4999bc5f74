"""No action lands on an item that the operator has not seen. The tests move the page's clock."""

from datetime import timedelta
from functools import partial

import pytest
from playwright.sync_api import expect

from viska_pipeline.core.outgoing import outbox


@pytest.fixture
def config():
    return [{"outreach": {"sender_name": "Sam"}}]


@pytest.fixture
def held(app, tx):
    now = app.now()
    for number in range(8):
        text = {"to": f"+1512555010{number}", "body": f"Hello {number}"}
        outbox.add(tx, "sms", text, key=f"t{number}", due_at=now, expires_at=now + timedelta(1))
    tx.execute("UPDATE outbox SET status = 'held'")


def stop_animations(page):
    """One of them holds the pointer off a new button."""
    session = page.context.new_cdp_session(page)
    session.send("Animation.enable")
    session.send("Animation.setPlaybackRate", {"playbackRate": 0})


def let_pass(page, milliseconds):
    page.evaluate("ms => document.getAnimations().forEach(a => a.currentTime += ms)", milliseconds)


def click_twice(page, button, delay, answered):
    """The second click comes `delay` after the page has shown that the first was `answered`."""
    let_pass(page, 1000)
    button.click()
    answered()
    let_pass(page, delay)
    page.mouse.down()
    page.mouse.up()


def button(page, name, at=0):
    return page.get_by_role("button", name=name, exact=True).nth(at)


SETTLED = "SELECT count(*) FROM outbox WHERE approved_at IS NOT NULL OR status = 'cancelled'"


def test_a_double_click_settles_one_message(page, held, value):
    stop_animations(page)
    page.goto("/review/messages")
    clicks = [("Approve", 300), ("Cancel it", 300), ("Approve", 80), ("Approve", 1200)]
    for count, (name, delay) in enumerate(clicks, 1):
        has_gone = partial(expect(page.locator(".gone")).to_have_count, count)
        click_twice(page, button(page, name), delay, has_gone)
        expect(page.locator("body[aria-busy]")).to_have_count(0)
        assert value(SETTLED) == count


def test_a_click_before_the_answer_sends_nothing_more(page, held):
    page.goto("/review/messages")
    page.evaluate("sent = 0; fetch = () => new Promise(() => sent++); null")
    button(page, "Approve").dblclick()
    assert page.evaluate("sent") == 1


def test_the_same_holds_with_no_script(page, held, value, chromium, console):
    state = page.context.storage_state()
    with chromium.new_context(storage_state=state, java_script_enabled=False) as context:
        plain = context.new_page()
        stop_animations(plain)
        # With a notice on the page already, the next card lands exactly where the first was.
        plain.goto(f"{console.base_url}/review/messages")
        button(plain, "Approve").press("Enter")
        expect(plain.get_by_role("status")).to_be_visible()
        plain.wait_for_load_state()

        def is_drawn():
            expect(plain.get_by_role("link", name="Messages")).to_contain_text("6")
            plain.wait_for_load_state()
            plain.evaluate("window.isSamePage = true")

        click_twice(plain, button(plain, "Approve"), 300, is_drawn)
        # Time for a form to go, if one would.
        plain.wait_for_timeout(300)
        assert plain.evaluate("window.isSamePage")
    assert value(SETTLED) == 2


def test_acting_on_one_card_keeps_the_others_and_the_place(page, held, value):
    page.goto("/review/messages")
    cards = page.locator("article")
    cards.nth(6).get_by_role("textbox").fill("Half a thought")
    button(page, "Approve", 5).hover()
    place = cards.nth(6).bounding_box()
    assert page.evaluate("scrollY") > 0
    button(page, "Approve", 5).click()
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(cards.nth(5).get_by_role("textbox")).to_have_value("Half a thought")
    assert cards.nth(5).bounding_box() == pytest.approx(place, abs=1)
    expect(page.get_by_role("link", name="Messages")).to_contain_text("7")


def test_a_double_click_joins_one_cell(page, ingest):
    ingest("leads", "odd.csv", "Address,Zip,Owner,Phone\n5 Oak St,78664,Cole, Una,512-555-0105\n")
    stop_animations(page)
    page.goto("/review/errors")
    click_twice(page, button(page, "Join", 2), 300, lambda: None)
    expect(page.get_by_label("Owner")).to_have_value("Cole, Una")
    expect(page.get_by_role("button", name="Join", exact=True)).to_have_count(0)
    let_pass(page, 1000)
    page.get_by_role("button", name="Undo the join").click()
    expect(page.get_by_label("Owner")).to_have_value("Cole")
    expect(page.get_by_role("button", name="Join", exact=True)).to_have_count(4)


def test_a_key_struck_twice_records_one_outcome(page, leads, value):
    page.add_init_script("elapsed = 0; performance.now = () => elapsed")
    page.goto("/calls")
    page.locator("[data-row]").first.click()
    page.wait_for_url("**/leads/*")
    first = page.url
    page.keyboard.press("1")
    page.wait_for_url(lambda url: url != first)
    for elapsed, outcomes in ((300, 1), (800, 2)):
        page.evaluate(f"elapsed = {elapsed}")
        page.keyboard.press("1")
        expect(page.locator("body[aria-busy]")).to_have_count(0)
        assert value("SELECT count(*) FROM call_outcomes") == outcomes
