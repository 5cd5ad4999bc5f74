"""Transcripts, the two extractors and the coach."""

import pytest

from viska_pipeline.demo import call_samples
from viska_pipeline.demo.simulators import highlevel_calls, openrouter
from viska_pipeline.demo.simulators.base import Fault
from viska_pipeline.demo.simulators.highlevel import error
from viska_pipeline.realestate.calls import checks

EXT, PHONE = "/ghl-call-ext", "+15125550101"
TRANSCRIPT = "\n".join(
    f"{'Seller' if channel == call_samples.SELLER else 'Operator'}: {words}"
    for channel, words in call_samples.CALL
)


@pytest.fixture
def config(crm, model, telegram):
    return [crm.settings(), model.settings(), telegram.settings(), {"fund": False}]


@pytest.fixture
def read(app, rows):
    def run():
        app.apply_pending(["ghl-call-ext", "call-reading"])
        app.deliver()
        return {each["lens"]: each["kept"] for each in rows("SELECT * FROM call_readings")}

    return run


def test_both_lenses_see_only_the_words_and_misquotes_are_dropped(
    post, read, model, value, counters
):
    for _ in range(2):
        assert post(EXT, phone=PHONE, transcript=TRANSCRIPT)["status"] == "done"
    assert read() == {"deal": 4, "coach": 3}
    assert model.asked("call_deal") == model.asked("call_coach") == [{"transcript": TRANSCRIPT}]
    schemas = [each.json()["response_format"]["json_schema"]["schema"] for each in model.calls]
    assert sorted(len(schema["required"]) for schema in schemas) == [6, 30]
    assert "price 150000" in value("SELECT summary FROM stage")
    assert counters(EXT[1:]) == dict.fromkeys(
        ["transcripts_received", "calls_extracted", "calls_coached", "findings_dropped"], 1
    )
    deal = post("/due-diligence", lead_id=1)["deal"]
    assert deal["price"]["quote"] == "We were hoping for 150,000"


@pytest.mark.parametrize(("down", "up"), [("deal", "coach"), ("coach", "deal")])
def test_one_lens_failing_leaves_the_other(post, read, model, clock, tx, incidents, down, up):
    model.script(f"call_{down}", openrouter.error(503))
    post(EXT, phone=PHONE, transcript=TRANSCRIPT)
    assert list(read()) == [up] and incidents() == ["ghl-call-ext/retrying"]
    clock.advance(hours=1)
    assert not checks.calls_are_read(tx, clock()).ok and checks.quotes_hold(tx, clock()).ok
    invented = {"value": "strong", "quote": "never said", "note": ""}
    model.script(f"call_{down}", {"tone": invented, "motivation": invented | {"value": "low"}})
    assert read()[down] == 0 and len(model.asked(f"call_{up}")) == 1
    assert checks.calls_are_read(tx, clock()).ok and not checks.quotes_hold(tx, clock()).ok


@pytest.mark.parametrize("shape", ["marketplace", "workflow"])
def test_a_transcript_is_fetched_when_the_crm_has_it(
    post, read, crm, clock, value, telegram, shape
):
    crm_id = crm.add_contact(phone=PHONE)
    call = crm.add_message(crm_id, "", "Call", meta={"callStatus": "completed"})
    post("/inbound-call-notify", **crm.workflow_webhook(crm_id))
    clock.advance(minutes=12)
    crm.fail(Fault(error(500, "down")))
    body = crm.marketplace_webhook(call) if shape == "marketplace" else crm.workflow_webhook(crm_id)
    assert "500" in post(EXT, 202, **body)["reason"]
    clock.advance(minutes=1)
    assert read() == {} and telegram.deleted == [1]
    highlevel_calls.transcribe(crm, call["id"], call_samples.CALL)
    clock.advance(minutes=4)
    assert read() == {"deal": 4, "coach": 3} and value("SELECT count(*) FROM stage") == 1
    assert post(EXT, **body)["status"] in ("done", "duplicate")
    assert value("SELECT count(*) FROM call_transcripts") == 1


def test_what_cannot_be_read_is_kept_with_its_reason(post, gateway, value):
    assert "no contact" in post(EXT, 422, transcript="Hello")["reason"]
    assert "over 300,000" in post(EXT, 422, phone=PHONE, transcript="a " * 200_000)["reason"]
    assert gateway.post(EXT, content=b"{").status_code == 422
    assert value("SELECT count(*) FROM inbox WHERE status = 'parked'") == 3
    assert post(EXT, phone=PHONE, callStatus="no-answer")["status"] == "skipped"


@pytest.mark.parametrize(
    ("words", "marks", "told"),
    [
        ("Please don't call me again.", ["opt_out"] * 2, "Recorded an opt-out"),
        ("You have the wrong number.", ["dnc", "wrong_number"], "Recorded a wrong"),
        ("Wrong number. Stop calling.", ["dnc", "opt_out", "wrong_number"], "Recorded a wrong"),
        ("I told the realtor to stop calling me.", ["held"], "Please check"),
    ],
)
def test_what_is_heard_takes_its_usual_path_before_any_model(
    post, app, value, telegram, words, marks, told
):
    post(EXT, phone=PHONE, transcript=f"Agent: Is this Dana?\nSeller: {words}")
    app.deliver()
    assert value("SELECT ARRAY(SELECT kind FROM suppressions ORDER BY 1)") == marks
    assert telegram.texts[0].startswith(told)


def test_the_model_catches_an_opt_out_that_the_rules_miss(post, read, model, call_list):
    words = "I never want to hear your voice as long as I live"
    model.script("call_deal", {"opt_out": {"value": True, "quote": words}})
    post(EXT, phone=PHONE, transcript=f"Seller: {words}.")
    assert 1 in call_list()
    read()
    assert call_list() == [2]


def test_the_coach_always_says_something(post, read, model, telegram, clock, counters, tx, rows):
    assert post("/coach-primer")["kind"] == "no_calls"
    post(EXT, phone=PHONE, transcript=TRANSCRIPT)
    post("/call-outcome", lead_id=2, outcome="no answer")
    assert "2 calls today (1 no answer, 1 not read yet)." in post("/coach-primer")["text"]
    read()
    model.fail(Fault(openrouter.error(500)))
    assert post("/coach-primer", 502)["kind"] == "failure"
    assert post("/coach-primer")["text"].endswith(call_samples.PRIMER)
    assert "carry two houses" not in str(model.asked("coach_primer"))
    clock.advance(minutes=6)
    assert not checks.primers_are_delivered(tx, clock()).ok
    read()
    assert checks.primers_are_delivered(tx, clock()).ok
    none, _, failed, _ = telegram.texts
    assert none.startswith("No calls yet") and failed.startswith("The coach failed")
    assert "On the next call: name the feeling" in failed
    assert {each["status"] for each in rows("SELECT * FROM boxingcoachqueue")} == {"delivered"}
    assert counters("coach-primer") == {"coach_presses": 4, "primers_queued": 3, "coach_errors": 1}
    clock.advance(days=1)
    assert post("/coach-primer")["kind"] == "no_calls"


def test_coach_in_telegram_answers_the_operator_only(app, gateway, telegram):
    secret = {"X-Telegram-Bot-Api-Secret-Token": telegram.webhook_secret}
    for number, chat in enumerate((7, telegram.chat_id, telegram.chat_id)):
        update = {"update_id": min(number, 1), "message": {"chat": {"id": chat}, "text": "/coach"}}
        assert gateway.post("/telegram", json=update, headers=secret).is_success
    app.deliver()
    assert telegram.texts == ["No calls yet today, so there is nothing to coach."]
