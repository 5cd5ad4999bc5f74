"""Whatever comes in is taken or refused with a reason. Nothing crashes on it, and nothing hangs."""

import json
import random
from datetime import UTC, date, datetime

import pytest
import schemathesis
from hypothesis import Phase, given, settings

from tests.faults.mutations import damage_bytes, damage_json
from viska_pipeline.demo import buyer_samples, filing_samples, flex_statements, research_samples
from viska_pipeline.demo.county_samples import workbook
from viska_pipeline.demo.simulators.highlevel import HighLevelSimulator
from viska_pipeline.fund.research.substack.post import mint_post

DAY = date(2026, 8, 14)
NOON = datetime(2026, 8, 14, 17, tzinfo=UTC)
DEEDS = buyer_samples.make_deeds("78664", 3, DAY)
HOUSES = [
    filing_samples.House(410012, "DELGADO MARISOL", "1418 LARKSPUR BND", "OAKS, BLOCK C, LOT 2")
]
LEAD = {"Address": "12 Oak St", "Zip": "78664", "Owner": "Dana Reed", "Beds": 3, "Sq Ft": 1540}
LEAD |= {"Est. Value": "$289,000", "Last Sale Date": "2019-04-02", "Phone 1": "512-555-0111"}
FILING = {"Recorded Date": "2026-08-14", "Doc Number": "LP-1", "Doc Type": "LIS PENDENS"}
FILING |= {
    "Grantor": "OAKS HOA",
    "Grantee": "DELGADO MARISOL",
    "Legal Description": "LT 2 BLK C OAKS",
}
COUNTY = {"county": "Williamson", "state": "TX"}
# A fault that was raised on purpose parks its arrival, or waits and uses no attempt.
CRASHES = "SELECT kind, name, reason FROM inbox WHERE status = 'pending' AND attempts > 0"


def as_csv(row):
    return filing_samples.write_csv(",".join(row), [row.values()] * 2)


def make_statement():
    holding = flex_statements.Holding("HLCN", "HALCYON INC", 100, "175.00")
    sections = flex_statements.write_balances(DAY, [holding], 5000)
    return flex_statements.write_file(flex_statements.write_statement(*sections, day=DAY))


def make_mail():
    link = research_samples.make_redirect("https://ports.example/data")
    body = f'<h2>Ships</h2><p>{"Forty-one lie at anchor. " * 20}<a href="{link}">Data</a></p>'
    return research_samples.make_post_mail("tide", "Ships", datetime(2026, 8, 14, tzinfo=UTC), body)


NOTICE = filing_samples.notice_of_sale("Marisol Delgado", "Lot 2, Block C, OAKS", DAY, "2026090417")
FILES = {
    "leads.csv": lambda: as_csv(LEAD),
    "leads.xlsx": lambda: workbook(",".join(LEAD), [[*LEAD.values()]], DAY),
    "leads.json": lambda: json.dumps([LEAD, LEAD]).encode(),
    "deeds.csv": lambda: buyer_samples.write_xleads(DEEDS),
    "listsource.csv": lambda: b"Zip Code,Count\n78664,412\n78613,388\n",
    "dnc.csv": lambda: (
        b"Phone,National DNC,Date\n512-555-0111,Yes,2026-08-14\n5125550112,No,8/14/26\n"
    ),
    "geo.txt": lambda: b"ZCTA5,GEOID,POPPT,AREALANDPT\n78664,48491,900,40\n78664,48453,100,3\n",
    "filings.csv": lambda: as_csv(FILING),
    "filings.pdf": lambda: filing_samples.typeset(NOTICE),
    "roll.zip": lambda: filing_samples.make_zip(filing_samples.orion_tables(HOUSES)),
    "roll.txt": lambda: filing_samples.pacs_property(HOUSES[0]),
    "flex.xml": make_statement,
    "pdf.pdf": lambda: research_samples.make_pdf(
        "Alder", "Ships", DAY, ["Rates fell again. " * 30]
    ),
    "email.eml": make_mail,
    "cutover.nimbus.csv": lambda: (
        b"phone_number,direction,message,created_at\n5125550104,outbound,Hi,2026-08-14 13:05\n"
    ),
    "parcels.okf.md": lambda: mint_post(make_mail(), NOON).to_bytes(),
}


@pytest.fixture
def crm(clock):
    # The time is part of what is damaged, so only a fixed one gives the same cases in each run.
    clock.set(NOON)
    with HighLevelSimulator() as simulator:
        simulator.limit, simulator.clock = 10**6, clock
        yield simulator


@pytest.fixture
def config(crm):
    return [crm.settings(), {"outreach": {"sender_name": "Sam", "postal_address": "1 Example Way"}}]


def test_a_damaged_file_is_taken_or_refused(app, ingest, rows, effort):
    assert {name.partition(".")[0] for name in FILES} == set(app.file_kinds)
    for name, make in FILES.items():
        kind, content = name.partition(".")[0], make()
        sound = ingest(kind, name, content)
        assert sound.status != "refused", sound
        for seed in range(10 * effort):
            ingest(kind, f"{seed}-{name}", damage_bytes(content, random.Random(f"{name}{seed}")))
    assert rows(CRASHES) == []


def sound_bodies(crm):
    seller = crm.add_contact(firstName="Dana", phone="+15125550111", email="dana@example.com")
    text, email = (crm.add_message(seller, "Tell me more", kind) for kind in ("SMS", "Email"))
    call = crm.add_message(seller, "", "CALL", meta={"callDuration": 40, "callStatus": "completed"})
    thread = buyer_samples.make_thread(1, "Round Rock 78664", {"Ana": "Buying, 512-555-0171"})
    event = {"workflow": "mail", "sensor": "letters", "delta": 4, "occurred_at": "2026-08-14"}
    return [
        ("/intake-event", event),
        ("/sourcing", {"rows": [LEAD], "list": "absentee"}),
        ("/write", {"rows": [FILING]}),
        ("/fb-capture", thread),
        ("/zip-buyers", buyer_samples.split_pull(DEEDS, "pull")[0]),
        ("/zip-ranking", COUNTY | {"rows": [{"zip": "78664", "count": 412}]}),
        ("/operator-score", {"zip": "78664", "score": 9, "note": "new school"}),
        ("/jv-signals", {"comments": [{"author": "Ike", "text": "Happy to JV"}]}),
        ("/consent", {"phone": "512-555-0111", "source": "form", "given_at": "2026-08-14T10:00Z"}),
        ("/inbound-text", crm.marketplace_webhook(text)),
        ("/inbound-text", crm.marketplace_webhook(call)),
        ("/inbound-text", crm.workflow_webhook(seller, text)),
        ("/couriernet", crm.marketplace_webhook(email)),
        ("/outbound", crm.workflow_webhook(seller, niche="probate")),
        ("/followup-generator", crm.workflow_webhook(seller, track="A", channel="email")),
    ]


def crashes(app, rows):
    """Of handlers, once all that was accepted has been handled, and of routes."""
    app.apply_pending(list(app.kinds))
    app.errors.spool.replay(app.db)
    failed = (
        "SELECT node, message FROM obsidian_error_handler"
        " WHERE workflow = 'gateway' OR node = 'store'"
    )
    return rows(CRASHES) + rows(failed)


def test_a_damaged_body_is_taken_or_refused(app, gateway, crm, rows, effort):
    failed = []
    for path, body in sound_bodies(crm):
        assert gateway.post(path, json=body).is_success, path
        for seed in range(15 * effort):
            dice = random.Random(f"{path}{seed}")
            # With the same ids, every one would be dropped as a repeat.
            ids = {
                name: f"{body[name]}-{seed}" for name in ("messageId", "webhookId") if name in body
            }
            content = json.dumps(damage_json(body | ids, dice)).encode()
            content = damage_bytes(content, dice) if seed % 5 == 0 else content
            headers = {"Content-Type": "application/json", "Connection": "close"}
            if gateway.post(path, content=content, headers=headers, timeout=20).status_code == 500:
                failed.append((path, seed))
    assert failed + crashes(app, rows) == []


def test_no_generated_request_is_answered_500(app, gateway, rows, effort):
    schema = schemathesis.openapi.from_dict(gateway.get("/openapi.json").json())
    schema.config.generation.update(with_security_parameters=False)
    token = {"Authorization": gateway.headers["Authorization"]}
    failed = {}

    def try_operation(operation):
        @settings(max_examples=4 * effort, phases=[Phase.generate])
        @given(operation.as_strategy())
        def ask(case):
            answer = case.call(
                str(gateway.base_url), headers=token, timeout=20, allow_redirects=False
            )
            if answer.status_code == 500:
                failed[operation.label] = (case.query, str(case.body)[:300])

        ask()

    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 40
    for operation in operations:
        try_operation(operation)
    assert [*failed.items(), *crashes(app, rows)] == []


def test_what_longer_runs_have_found(app, gateway, ingest, rows):
    archive = FILES["roll.zip"]()
    assert ingest("roll", "roll.zip", archive[:100] + archive[140:]).status == "refused"
    chunk = {"zip": "78664", "rows": [DEEDS[0] | {"price": 10**30}]}
    assert gateway.post("/zip-buyers", json=chunk).status_code == 202
    assert crashes(app, rows) == []
