"""The demo's chapter, and the adapter's requests, against GoHighLevel's OpenAPI files."""

import json
import re
from datetime import datetime

import jsonschema
import pytest

from viska_pipeline.adapters.highlevel import scope_of
from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.faults import Refused
from viska_pipeline.demo import loopback
from viska_pipeline.demo.stage import Stage
from viska_pipeline.realestate.outreach.sweep import sweep
from viska_pipeline.wiring.realestate.outreach.demo import CHAPTER
from viska_pipeline.wiring.realestate.outreach.feature import highlevel, services


@pytest.fixture
def own_settings():
    return CHAPTER.settings


@pytest.fixture
def play(app, clock, gateway, crm, model, telegram):
    def go():
        stage = Stage(app, clock, gateway, {type(each): each for each in (crm, model, telegram)})
        CHAPTER.before(stage)
        app.apply_pending(["leads"])
        CHAPTER.after(stage)

    return go


@pytest.mark.parametrize("now", ["2027-03-14 03:30", "2027-11-08 01:00", "2027-06-09 10:00"])
def test_the_demo_plays_at_any_hour(play, now, monkeypatch, crm, telegram, clock):
    moment = datetime.fromisoformat(now).replace(tzinfo=CHICAGO)
    monkeypatch.setattr(loopback, "system_clock", lambda: moment)
    play()
    assert len(crm.sent()) == 3 and "What would you pay?" in telegram.texts[-2]
    assert clock() < moment


def test_an_id_cannot_reach_another_path(app, crm):
    with pytest.raises(Refused):
        app.once(highlevel).contact("../conversations/messages/export")
    assert crm.calls[0].path.startswith("/contacts/")


def check(specs, call, answer):
    """Raises unless the call is one that the files describe. Gives its operation."""
    spec, template = min(
        (
            (spec, template)
            for spec in specs
            for template, methods in spec["paths"].items()
            if call.method.lower() in methods
            and re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), call.path)
        ),
        key=lambda found: found[1].count("{"),
    )
    operation = spec["paths"][template][call.method.lower()]
    given = {"query": dict(call.query), "header": call.headers}
    for parameter in (each for each in operation["parameters"] if each["in"] != "path"):
        item = given[parameter["in"]].get(parameter["name"])
        assert item or not parameter["required"], parameter["name"]
        if item:
            number = parameter["schema"]["type"] == "number"
            jsonschema.validate(int(item) if number else item, parameter["schema"])
    assert call.query.keys() <= {each["name"] for each in operation["parameters"]}

    def schema_of(part):
        name = part["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        return spec["components"]["schemas"][name] | {"components": spec["components"]}

    for way in operation.get("security", ()):
        assert list(way.values()) == [[scope_of(call.method, call.path)]]
    # The file leaves the search's body undescribed.
    if call.body and template != "/contacts/search":
        schema = schema_of(operation["requestBody"]) | {"additionalProperties": False}
        # The file requires these two of a send, and gives `subType` a type that its example breaks.
        schema["required"] = sorted({*schema.get("required", ())} - {"subType", "status"})
        jsonschema.Draft7Validator(schema).validate(call.json())
    if "content" in (response := operation["responses"][str(answer.status)]):
        jsonschema.Draft7Validator(schema_of(response)).validate(answer.body)
    return f"{call.method} {template}"


@pytest.mark.corpus
def test_every_request_and_simulated_answer_fits_the_openapi_files(play, office, crm, shared):
    folder = shared / "reference/openapi/highlevel/apps"
    specs = [json.loads((folder / f"{n}.json").read_text()) for n in ("contacts", "conversations")]
    exchanges, answer = [], crm.answer
    crm.answer = lambda call: exchanges.append((call, reply := answer(call))) or reply
    office.clock.set(None)
    play()
    office.arm("crm-tags")
    office.seller(2)
    office.add_leads(office.lead_line(1), office.lead_line(9).replace("512-555-0109", ""))
    office.gateway.post("/import-cap", json={"textable": 4, "landline": 1})
    office.work()
    crm.find("email", "owner9@example.com")["dndSettings"] = {"Email": {"status": "active"}}
    office.gateway.post("/opt-out", json={"contact": "owner9@example.com"})
    office.gateway.post("/opt-in", json={"contacts": ["owner9@example.com"], "source": "a call"})
    office.work()
    seller = crm.find("phone", "+15125550101")["id"]
    office.says(seller, "Who is this?", "Email", subject="Hello", threadId="t1")
    office.work()
    crm.page_size = 2
    sweep(office.app.once(services))

    assert {check(specs, *exchange) for exchange in exchanges} == {
        "GET /contacts/search/duplicate",
        "POST /contacts/search",
        "POST /contacts/upsert",
        "GET /contacts/{contactId}",
        "PUT /contacts/{contactId}",
        "GET /contacts/{contactId}/notes",
        "POST /contacts/{contactId}/notes",
        "POST /contacts/{contactId}/tags",
        "POST /conversations/messages",
        "GET /conversations/messages/export",
        "GET /conversations/messages/email/{id}",
    }
    call, reply = next(each for each in exchanges if each[0].path == "/conversations/messages")
    misspelt = json.dumps(call.json() | {"contact_id": seller}).encode()
    with pytest.raises(jsonschema.ValidationError):
        check(specs, type(call)(call.method, call.path, call.query, call.headers, misspelt), reply)
