"""Every route of the console, with damaged addresses, forms and headers."""

import random
from datetime import timedelta
from urllib.parse import quote, urlencode

import pytest

from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.demo.research_samples import make_pdf
from viska_pipeline.demo.simulators.calendar import CalendarSimulator

TRIES_PER_FIELD = 3
DAMAGE = [
    *(
        "",
        " ",
        "-1",
        "0",
        "1",
        "9" * 19,
        "9" * 5000,
        "1e999",
        "1e308",
        "nan",
        "0.0000001",
        "٣",
        "²",
    ),
    *("\0", b"\xed\xa0\x80\xff", "'\"<b>%s{0}\\", "a\r\nb", "x" * 3000, "!&|(:*", ",", "🙂"),
    *("0001-01-01", "9999-12-31", "0001-01-01T00:00", "9999-12-31T23:59-23:59", "2027-03-14T02:30"),
]
BODIES = [
    ("multipart/form-data", b"--a"),
    ("multipart/form-data; boundary=a", b'--a\r\nContent-Disposition: form-data; name="note"'),
    (
        "multipart/form-data; boundary=a",
        b'--a\r\nContent-Disposition: form-data; name="note"; filename=""\r\n\r\n\xff\r\n--a--',
    ),
    ("application/json", b'{"sql": "SELECT $1", "params": [99999999999999999999999]}'),
    ("application/x-www-form-urlencoded", b"%=%%&&=\xff"),
]
PLACE = {"county": "Williamson", "list": "probate", "tier": "", "search": "oak", "after": "0"}
TERMS = {"arv": "300000", "repairs": "1", "fee": "1", "share": "0.7", "condition": "fair"}
OUTCOME = {"outcome": "call_back", "at": "2027-03-11T14:00", "amount": "1", "note": "a"}
# Sound values for what a route reads by hand. What it declares is found from the route.
FIELDS = {
    "GET /calls": PLACE,
    "GET /leads/{lead_id}": PLACE,
    "GET /leads/{lead_id}/next": PLACE,
    "GET /export/{kind}.{form}": PLACE | {"kind": "calls", "form": "csv"},
    "GET /fund/research": {"words": "orders", "source": "north-securities", "since": "2020-01-01"},
    "POST /fund/parcels/{parcel_id}/correct": {"subject": "CHP", "rating": "Sell", "target": "4"}
    | {"publisher": "South"},
    "POST /fund/mail/take": {"sender": "desk@fenwick.example", "publisher": "Fenwick"},
    "POST /leads/{lead_id}/terms": TERMS,
    "POST /leads/{lead_id}/outcome": OUTCOME | {"phone": "+15125550101", "request_id": ""},
    "POST /deals/{deal_id}/contract": {"price_cents": "1", "closing_date": "2027-04-01"},
    "POST /deals/{deal_id}/sheet": {"asking_cents": "2", "pitch": "a"},
    "POST /deals/{deal_id}/assignment": {"buyer_id": "1", "fee_cents": "1"},
    "POST /buyers": {"name": "Al", "phone": "", "zips": "78664", "counties": "Bell", "key": ""},
    "POST /leads/{lead_id}/book": {"start": "2027-03-11T14:00"},
    "POST /leads/{lead_id}/address": {"lead_id": "4", "address": "9 Ash St", "zip": "78664"},
    "POST /leads/{lead_id}/row": {"lead_id": "5", "cell0": "", "cell1": "78664"},
    "POST /leads/{lead_id}/edit": {"address": "8 Ash St", "owner_name": "Al", "beds": "3"},
    "POST /leads/{lead_id}/split": {"row-1-2": "on"},
    "GET /leads": {"state": "master"},
    "POST /appointments/cancel": {"event_id": "none"},
    "POST /replies/{doubt_id}": {"doubt_id": "1", "action": "clear"},
    "POST /messages/{outbox_id}/edit": {"body": "Hi", "subject": "Hi"},
    "POST /import/columns/{blob}": {"0.0": "address", "0.1": "zip", "save": ""},
}


@pytest.fixture
def config():
    with CalendarSimulator() as google:
        own = {"outreach": {"sender_name": "Sam"}, "sql": {"key": "k" * 20}}
        yield [google.settings(), own, {"community": {"feeds": ["http://127.0.0.1:1/unused"]}}]


@pytest.fixture
def sound(app, tx, ingest, leads, value):
    """A sound value for each name that routes share, and something for it to name."""
    ingest("leads", "more.csv", "Address,Zip,Owner\nOak St,78664,Abe Lund\n,,Ida Moss\n")
    now = app.now()
    ingest("pdf", "note.pdf", make_pdf("North Securities", "Chips", now.date(), ["Orders slow."]))
    payload = {"to": "+15125550101", "body": "Hi"}
    outbox.add(tx, "sms", payload, key="a", due_at=now, expires_at=now + timedelta(1))
    app.errors.report(Incident("realestate", "scraper", "fetch", "the portal was down"))
    return {
        "blob": value("SELECT blob FROM inbox WHERE name = 'more.csv'"),
        "parcel_id": value("SELECT parcel_id FROM okf_parcels"),
        "day": "2027-03-10",
        "kind": "leads",
        "name": "more.csv",
        "signal": "",
        "county": "Bell, TX",
        "action": "approve",
        "where": "78664",
        "status": "sent",
    }


def damage(route, sound, pick):
    """Requests with one field damaged, and then with the whole body damaged."""
    (method,), given = route.methods, route.dependant
    declared = [*given.path_params, *given.query_params, *given.body_params]
    fields = {each.alias: sound.get(each.alias, "1") for each in declared}
    fields |= FIELDS.get(f"{method} {route.path}", {})

    def spell(values):
        inside = {each.name: quote(values.pop(each.name), "") for each in given.path_params}
        return f"{route.path_format.format(**inside)}?{urlencode(values)}", urlencode(values)

    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for name in fields:
        for bad in pick.sample(DAMAGE, TRIES_PER_FIELD):
            url, body = spell(fields | {name: bad})
            yield method, url, body if method == "POST" else None, form
    url, body = spell(dict(fields))
    yield method, url, body, form | {"Referer": "http://[", "Cookie": "=;%"}
    for kind, body in BODIES if method == "POST" else ():
        yield method, url, body, {"Content-Type": kind}


def test_no_damaged_request_is_a_crash_or_a_hang(console, routes, sound, value):
    pick, answered = random.Random(10), set()
    console.headers["X-Cipher-Key"] = "k" * 20
    for route in routes:
        # The first report that is built there also starts dbt.
        seconds = 90 if route.path.endswith("signals/build") else 20
        for method, url, body, headers in damage(route, sound, pick):
            headers = headers | {"Accept": pick.choice(["text/html", "*/*"])}
            answer = console.request(method, url, content=body, headers=headers, timeout=seconds)
            assert answer.status_code < 500, (method, url, body)
            answered.add(answer.status_code)
    assert answered >= {200, 303, 404, 422}
    assert value("SELECT array_agg(message) FROM platform_error") is None
