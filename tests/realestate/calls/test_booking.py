"""Free slots and bookings."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from viska_pipeline.demo.simulators import highlevel, highlevel_calls
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.google import refusal
from viska_pipeline.realestate.calls import checks
from viska_pipeline.realestate.calls.calendar.booking import sync
from viska_pipeline.wiring.realestate.calendar.feature import diary

CREATE, UPDATE, DELETE, EVENTS, SLOTS = (
    f"/scheduling/{name}"
    for name in ("create-event", "update-event", "delete-event", "get-events", "free-slots")
)
TWO = "2027-03-11T14:00"
DAY = {"start": "2027-03-11", "end": "2027-03-11"}


@pytest.fixture
def config(google, crm, model):
    google.calendars["family"] = {}
    own = {"highlevel_id": highlevel_calls.CALENDAR_ID, "also_busy": ["family"]}
    office = {"calendar": own, "outreach": {"sender_name": "Sam"}, "fund": False}
    return [google.settings(), crm.settings(), model.settings(), office]


@pytest.fixture
def standing(google):
    return lambda: [each for each in google.events.values() if each["status"] != "cancelled"]


def starts(answer):
    return [slot["start"][11:16] for slot in answer["slots"]]


def test_a_booking_from_creation_to_cancellation(post, google, standing, counters, call_list):
    made = post(CREATE, phone="512-555-0101", start=TWO, description="<b>gate</b> & dog")
    assert (made["lead_id"], made["start"]) == (1, "2027-03-11T14:00:00-06:00")
    assert standing()[0]["description"] == "&lt;b&gt;gate&lt;/b&gt; &amp; dog"
    again = post(CREATE, lead_id=1, start="2027-03-11T20:00:00Z")
    assert (again["event_id"], again["duplicate"]) == (made["event_id"], True)
    assert call_list() == [2] and post("/due-diligence", lead_id=1)["stage"] == "appointment"
    assert post(CREATE, 409, lead_id=2, start=TWO)["reason"] == "that time is taken"
    assert "within 15 minutes" in post(CREATE, 409, lead_id=2, start="2027-03-11T14:30")["reason"]
    other = post(CREATE, start="2027-03-11T14:30", ignore_buffer=True)

    post(UPDATE, 409, event_id=made["event_id"], start="2027-03-11T14:15")
    moved = post(UPDATE, eventId=made["event_id"], start="2027-03-11T13:45", title="Visit")
    assert (moved["end"], moved["title"]) == ("2027-03-11T14:15:00-06:00", "Visit")
    google.page_size = 1
    assert [event["lead_id"] for event in post(EVENTS, **DAY)["events"]] == [1, None]
    for event in (made, made, other):
        post(DELETE, event_id=event["event_id"])
    assert call_list() == [1, 2] and post("/due-diligence", lead_id=1)["stage"] != "appointment"
    post(UPDATE, 404, event_id=made["event_id"], title="Back")
    post(DELETE, 404, event_id="nosuchevent")
    assert not post(CREATE, lead_id=1, start=TWO)["duplicate"] and len(standing()) == 1
    assert counters("scheduling") == {
        "bookings": 3,
        "bookings_moved": 1,
        "bookings_cancelled": 2,
        "booking_conflicts": 3,
        "booking_errors": 2,
    }


def test_simultaneous_requests_book_once_though_google_lags(post, gateway, google, standing):
    nothing = {"calendars": {name: {"busy": []} for name in google.calendars}}
    google.fail(Fault(Reply(nothing), "freeBusy", delay=0.02), 8)
    bodies = [{"title": f"Seller {n % 4}", "start": f"2027-03-11T14:0{n % 4}"} for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda body: gateway.post(CREATE, json=body), bodies))
    assert sorted(each.status_code for each in answers) == [200] * 2 + [409] * 6
    assert len(standing()) == 1


def test_a_lost_answer_is_looked_for(post, google, standing):
    google.fail(Fault(path="events", acts=True))
    event_id = post(CREATE, lead_id=1, start=TWO)["event_id"]
    assert len(standing()) == 1
    google.fail(Fault(path="events", acts=True))
    post(DELETE, event_id=event_id)
    assert standing() == []


@pytest.mark.parametrize("acted", [True, False])
@pytest.mark.parametrize("then", ["again", "sync"])
def test_a_booking_in_doubt_holds_its_slot_until_settled(
    post, app, google, standing, clock, tx, value, incidents, acted, then
):
    google.fail(Fault(refusal(503, "backendError"), "events", acts=acted), 2)
    assert "not confirmed" in post(CREATE, 502, lead_id=1, start=TWO)["reason"]
    post(CREATE, 409, lead_id=2, start=TWO)
    assert "14:00" not in starts(post("/cipher", **DAY))
    clock.advance(minutes=31)
    assert not checks.bookings_are_known(tx, clock()).ok
    post(CREATE, lead_id=1, start=TWO) if then == "again" else sync(app.once(diary))
    booked = int(acted or then == "again")
    assert len(standing()) == value("SELECT count(*) FROM call_outcomes") == booked
    assert checks.bookings_are_known(tx, clock()).ok
    assert booked or "scheduling/unconfirmed" in incidents()


def test_changes_made_in_google_are_followed(post, app, google, tx, clock, call_list):
    first, second = (post(CREATE, lead_id=n, start=f"2027-03-11T1{n}:00") for n in (1, 2))
    assert checks.no_slot_is_booked_twice(tx, clock()).ok
    google.events[second["event_id"]]["start"] = google.events[first["event_id"]]["start"]
    sync(app.once(diary))
    assert not checks.no_slot_is_booked_twice(tx, clock()).ok
    google.events[second["event_id"]]["status"] = "cancelled"
    sync(app.once(diary))
    assert call_list() == [2]


def test_free_slots_respect_hours_buffers_zones_and_every_calendar(post, app, google, crm, local):
    google.add(local("2027-03-11 10:00"), local("2027-03-11 12:00"))
    google.add(local("2027-03-11 13:00"), local("2027-03-11 16:45"), "family")
    google.add(local("2027-03-11 09:00"), local("2027-03-11 18:00"), transparency="transparent")
    assert starts(post("/cipher", **DAY)) == ["09:00", "17:00", "17:30"]
    assert starts(post("/cipher", **DAY, minutes=60, timezone="America/New_York")) == ["18:00"]
    assert starts(post("/cipher"))[0] == "11:00"
    highlevel_calls.offer_slots(crm, local("2027-03-11 11:00"), local("2027-03-11 19:00"))
    assert starts(post(SLOTS, days=31)) == ["19:00"]
    assert {call.path for call in google.calls} == {"/token", "/calendar/v3/freeBusy"}


def test_a_seller_who_wants_a_call_is_offered_free_times(post, google, crm, model, local, value):
    google.add(local("2027-03-10 09:00"), local("2027-03-12 14:45"))
    reading = {"motivation": "medium", "confidence": 0.9, "spanish": False, "reply": "Gladly."}
    model.script("conversation_reply", {"intent": "wants_call", **reading})
    crm_id = crm.add_contact(phone="+15125550101")
    post("/inbound-text", **crm.workflow_webhook(crm_id, crm.add_message(crm_id, "Can we talk?")))
    assert "Fri Mar 12 at 3:00 PM CST" in value("SELECT body FROM messages WHERE author = 'viska'")


def test_a_calendar_that_fails_inside_a_200_is_never_free(post, google, standing, counters):
    del google.calendars["family"]
    for path in ("/cipher", SLOTS, CREATE):
        assert "notFound), so free time is unknown" in post(path, 502, start=TWO)["reason"]
    assert standing() == []
    assert counters("free-slots") == {"slot_lookups": 2, "slot_lookup_errors": 2}


def test_every_route_says_when_its_vendor_fails(post, google, crm, standing, value):
    event_id = post(CREATE, lead_id=1, start=TWO)["event_id"]
    crm.fail(Fault(highlevel.error(500, "down")))
    assert "GoHighLevel" in post(SLOTS, 502)["reason"]
    google.fail(Fault(refusal(403, "requiredAccessLevel"), "events"))
    assert "share calendar.id" in post(CREATE, 503, start="2027-03-12T14:00")["reason"]
    google.fail(Fault(refusal(500, "backendError")), 20)
    for path in (CREATE, UPDATE, DELETE, EVENTS, SLOTS, "/cipher"):
        assert "500" in post(path, 502, event_id=event_id, start="2027-03-12T10:00")["reason"]
    assert len(standing()) == value("SELECT count(*) FROM bookings WHERE status = 'booked'") == 1


def test_bad_requests_name_their_fault(post, gateway, standing):
    for body, reason in [
        ({"start": "2027-03-11"}, "a date and a time"),
        ({"start": "2027-03-09T14:00"}, "has passed"),
        ({"start": "2027-03-14T02:30"}, "clocks go forward"),
        ({"start": TWO, "end": TWO}, "end must be after start"),
        ({"start": TWO, "timezone": "Texas"}, "timezone"),
    ]:
        assert reason in post(CREATE, 422, **body)["reason"]
    post(CREATE, 404, lead_id=99, start=TWO)
    post(DELETE, 422, event_id="..")
    post(EVENTS, 422, start="2027-03-11", end="2028-03-11")
    sender = {"Authorization": "Bearer test-webhook-token"}
    assert gateway.post(CREATE, json={"start": TWO}, headers=sender).status_code == 401
    assert gateway.post("/cipher").is_success and standing() == []


def test_an_all_day_event_can_be_given_a_time(post, google):
    days = {"start": {"date": "2027-03-11"}, "end": {"date": "2027-03-12"}}
    google.events["allday"] = {"id": "allday", "status": "confirmed", **days}
    moved = post(UPDATE, event_id="allday", start=TWO, minutes=30)
    assert (moved["start"][11:16], moved["end"][11:16]) == ("14:00", "14:30")
