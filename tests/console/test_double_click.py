"""No action lands on an item that the operator has not seen. The delays are real."""

from datetime import timedelta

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


def click_twice(page, button, delay):
    button.hover()
    for _ in range(2):
        page.mouse.down()
        page.mouse.up()
        page.wait_for_timeout(delay)
    page.wait_for_timeout(300)


def button(page, name, at=0):
    return page.get_by_role("button", name=name, exact=True).nth(at)


SETTLED = "SELECT count(*) FROM outbox WHERE approved_at IS NOT NULL OR status = 'cancelled'"


def test_a_double_click_settles_one_message(page, held, value):
    page.goto("/review/messages")
    clicks = [("Approve", 300), ("Cancel it", 300), ("Approve", 80), ("Approve", 1200)]
    for count, (name, delay) in enumerate(clicks, 1):
        click_twice(page, button(page, name), delay)
        expect(page.locator(".gone")).to_have_count(count)
        assert value(SETTLED) == count


def test_the_same_holds_with_no_script(page, held, value, chromium, console):
    state = page.context.storage_state()
    with chromium.new_context(storage_state=state, java_script_enabled=False) as context:
        plain = context.new_page()
        # With a notice on the page already, the next card lands exactly where the first was.
        plain.goto(f"{console.base_url}/review/messages")
        plain.wait_for_timeout(800)
        button(plain, "Approve").press("Enter")
        expect(plain.get_by_role("status")).to_be_visible()
        plain.wait_for_timeout(1000)
        click_twice(plain, button(plain, "Approve"), 300)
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
    page.goto("/review/errors")
    click_twice(page, button(page, "Join", 2), 300)
    expect(page.get_by_label("Owner")).to_have_value("Cole, Una")
    expect(page.get_by_role("button", name="Join", exact=True)).to_have_count(0)
    page.get_by_role("button", name="Undo the join").click()
    expect(page.get_by_label("Owner")).to_have_value("Cole")
    expect(page.get_by_role("button", name="Join", exact=True)).to_have_count(4)


def test_a_key_struck_twice_records_one_outcome(page, leads, value):
    page.goto("/calls")
    page.locator("[data-row]").first.click()
    page.wait_for_url("**/leads/*")
    first = page.url
    page.keyboard.press("1")
    page.wait_for_url(lambda url: url != first)
    page.keyboard.press("1")
    page.wait_for_timeout(800)
    assert value("SELECT count(*) FROM call_outcomes") == 1
