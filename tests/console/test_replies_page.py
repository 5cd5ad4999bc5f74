"""The queue of doubtful replies, and the cards of messages."""

from datetime import timedelta

from playwright.sync_api import expect

from viska_pipeline.core.outgoing import outbox
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.outreach import doubts


def meet(app, tx, n, name):
    return people.identify(tx, Identity(phone=f"+1512555010{n}", first_name=name), app.now())


def test_a_key_decides_only_the_chosen_card(app, tx, leads, page, rows):
    for n, name in enumerate(("Dana", "Lee", "Ida"), 1):
        doubts.add(tx, meet(app, tx, n, name), "a call", "<b>Enough</b>", app.now(), key=name)
    page.goto("/review/replies")
    expect(page.locator("article").first).to_contain_text("<b>Enough</b>")
    expect(page.get_by_role("link", name="3 Elm St, Kyle")).to_be_visible()
    for key in "sjs":
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("Ida: an opt-out")
    page.wait_for_timeout(800)
    for key in "sjc":
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("Lee: no refusal")
    decided = rows("SELECT decision FROM doubts ORDER BY doubt_id")
    assert [each["decision"] for each in decided] == [None, "clear", "stop"]


def test_waiting_and_failed_texts_are_named_and_can_be_cancelled(app, tx, leads, read, post, value):
    payload = {
        "to": "+15125550101",
        "body": "Hi",
        "contact_id": meet(app, tx, 1, "Dana").contact_id,
    }
    refusal = 'The CRM answered 400: {"statusCode": 400, "message": "No such number", "trace'
    for status, reason in (("queued", "outside the recipient's hours"), ("failed", refusal)):
        times = {"due_at": app.now() + timedelta(hours=1), "expires_at": app.now() + timedelta(1)}
        added = outbox.add(tx, "sms", payload, key=status, **times)
        tx.execute(
            "UPDATE outbox SET status = %s, reason = %s WHERE id = %s", [status, reason, added]
        )
    shown = read("/review/messages")
    assert shown.count("Text to Dana") == shown.count('href="/leads/1"') == 2
    assert "Goes Wed Mar 10, 9:00 AM" in shown
    assert "answered 400: No such number" in shown
    assert "statusCode" not in shown
    for n in (1, 2):
        assert post(f"/messages/{n}", action="cancel")["notice"] == "The text to Dana is cancelled."
    assert value("SELECT count(*) FROM outbox WHERE status = 'cancelled'") == 2
