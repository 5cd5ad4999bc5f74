import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.leads import routing
from viska_pipeline.realestate.leads.contacts import Email, Phone
from viska_pipeline.realestate.leads.identity import MAX_ALIKE
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.owners import parse_owner
from viska_pipeline.realestate.leads.records import LeadRecord, Source
from viska_pipeline.realestate.leads.settings import Criteria

NOW = datetime(2026, 8, 20, 12, tzinfo=UTC)
ONE, TWO = "+15125550101", "+15125550102"
ALEX, PAT = parse_owner("Alex Sample"), parse_owner("Pat Placeholder")
ELM = LeadRecord("201 Elm Dr", zip="78641", owner=ALEX)


@pytest.fixture
def add(tx):
    return lambda *records: add_records(tx, records, Source("test"), NOW)


@pytest.fixture(params=["in one batch", "in batches", "in calls"])
def add_each(request, add, monkeypatch):
    """However records are grouped, they must come to the same leads."""
    if request.param == "in batches":
        monkeypatch.setattr(routing, "BATCH_ROWS", 1)
    if request.param == "in calls":
        return lambda *records: [placed for record in records for placed in add(record)]
    return add


def test_each_door(add):
    phoned = replace(ELM, phones=[Phone(ONE)])
    cases = [
        (phoned, "master", "with a phone"),
        (replace(ELM, unit="2", emails=[Email("a@example.com")]), "master", "with an email"),
        (replace(ELM, unit="3"), "prep", "awaiting"),
        (replace(ELM, unit="4", phones=[Phone(TWO, dnc=True)]), "prep", "do not call"),
        (replace(ELM, unit="5", zip=None, city="Leander"), "prep", "awaiting"),
        (replace(phoned, unit="6", facts={"listed": True}), "disqualified", "MLS"),
        (replace(phoned, address="FM 9999"), "discovery", "house number"),
        (replace(phoned, address="PO Box 9"), "discovery", "PO box"),
        (replace(phoned, unit="7", zip=None), "discovery", "no ZIP or city"),
        (replace(phoned, zip="99999"), "discovery", "no ZIP 99999"),
        (replace(phoned, zip="10001", state="TX"), "discovery", "is in NY"),
        (replace(phoned, address=None), "error", "no address"),
        (replace(phoned, address="???"), "error", "cannot be read"),
    ]
    for placed, (_, door, reason) in zip(add(*(case[0] for case in cases)), cases, strict=True):
        assert (placed.outcome, reason in placed.reason) == (door, True), placed


def test_a_poorer_row_erases_nothing(add_each, rows):
    rich = replace(
        ELM,
        county="Travis",
        facts={
            "beds": 3,
            "do_not_mail": True,
            "mailing_address": "9 Oak St",
            "mailing_zip": "78701",
            "listed": True,
            "listing_date": date(2026, 8, 1),
        },
        phones=[Phone(ONE, "mobile", dnc=True), Phone(TWO, status="wrong")],
        lists=("probate",),
    )
    poor = LeadRecord(
        "201 ELM DRIVE, Leander TX 78641-0001",
        owner=parse_owner("A Sample"),
        facts={
            "baths": 2.0,
            "do_not_mail": False,
            "mailing_address": "Oak",
            "listed": False,
            "listing_date": date(2026, 1, 1),
        },
        phones=[Phone(ONE, dnc=False), Phone(TWO, status="correct")],
        lists=("vacant", "probate"),
    )
    assert [placed.outcome for placed in add_each(rich, poor)] == ["disqualified", "merged"]
    kept = {
        "owner_name": "Alex Sample",
        "county": "Travis",
        "beds": 3,
        "baths": 2.0,
        "do_not_mail": True,
        "mailing_address": "9 Oak St",
        "listed": True,
        "lists": ["probate", "vacant"],
    }
    assert rows(f"select {', '.join(kept)} from leads") == [kept]
    assert rows("select line_type, dnc, status from lead_phones order by phone") == [
        {"line_type": "mobile", "dnc": True, "status": None},
        {"line_type": None, "dnc": None, "status": "wrong"},
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_which_rows_without_a_zip_are_the_same_house(add_each, value, order):
    pairs = [
        (LeadRecord("1 Elm Dr", city="leander"), True),
        (LeadRecord("2 Elm Dr", owner=parse_owner("SAMPLE ALEX B")), True),
        (LeadRecord("3 Elm Dr", city="Austin", owner=ALEX), False),
        (LeadRecord("4 Elm Dr", owner=PAT), False),
        (LeadRecord("5 Elm Dr", zip="78645", city="Leander", owner=ALEX), False),
    ]
    for record, same in pairs:
        one, other = add_each(*[replace(ELM, address=record.address), record][::order])
        assert (one.lead_id == other.lead_id) == same, record
    assert value("select count(*) from prep where zip = '78641'") == len(pairs)


@pytest.mark.parametrize("order", [1, -1])
def test_a_street_without_its_suffix_is_the_same_persons_house(add_each, rows, order):
    short = replace(ELM, address="201 Elm")
    strangers = [replace(ELM, unit="2"), replace(short, unit="2", owner=PAT)]
    add_each(*[replace(ELM, zip="78645"), ELM, short, *strangers][::order])
    found = rows("select address from leads where zip = '78641' order by 1")
    assert [row["address"] for row in found] == [
        "201 Elm Dr",
        "201 Elm Dr Unit 2",
        "201 Elm Unit 2",
    ]


def test_a_flag_reaches_the_next_row_with_that_number(add_each):
    flagged = replace(ELM, phones=[Phone(ONE, dnc=True)])
    flats = [replace(ELM, unit=unit, phones=[Phone(ONE)]) for unit in "AB"]
    placed = add_each(flagged, *flats, replace(ELM, unit="B"))
    assert [each.state for each in placed] == ["prep"] * 4


def test_a_city_with_two_such_houses_is_not_guessed(add_each):
    north, south = (LeadRecord("1 Oak St", zip=code) for code in ("78758", "78745"))
    vague = LeadRecord("1 Oak St", city="Austin")
    placed = add_each(north, south, vague, vague)
    assert [each.outcome for each in placed] == ["prep", "prep", "discovery", "merged"]
    assert placed[3].state == "discovery"


def test_parcels_at_one_address_stay_apart_unless_one_family_owns_them(add_each):
    first = replace(ELM, parcel_id="R100")
    flat = replace(ELM, parcel_id="R101", owner=PAT)
    placed = add_each(first, flat, flat, replace(ELM, parcel_id="R102"))
    assert [each.outcome for each in placed] == ["prep", "discovery", "merged", "merged"]
    assert [each.lead_id - placed[0].lead_id > 0 for each in placed] == [False, True, True, False]


def test_a_parcel_gains_its_address(add_each, value):
    bare = LeadRecord(county="Williamson County", parcel_id="r-100")
    elsewhere = replace(bare, county="Hays")
    placed = add_each(bare, elsewhere, replace(ELM, parcel_id="R100"), bare)
    assert [each.outcome for each in placed[2:]] == ["merged", "merged"]
    assert value("select array_agg(county || ' ' || state order by county) from leads") == [
        "Hays discovery",
        "Williamson prep",
    ]


def test_a_settled_lead_joins_the_one_at_its_address(add, tx, value):
    waiting, known = add(
        LeadRecord(source_key="filing:1", doubt="two parcels match", lists=("lien",)),
        replace(ELM, phones=[Phone(ONE)]),
    )
    assert (waiting.state, waiting.reason) == ("discovery", "two parcels match")
    tx.execute(
        "create table papers (lead_id bigint references leads, kind text, unique (lead_id, kind))"
    )
    for lead, kind in ((waiting, "score"), (waiting, "filing"), (known, "score")):
        tx.execute("insert into papers values (%s, %s)", [lead.lead_id, kind])

    [settled] = add(replace(ELM, lead_id=waiting.lead_id, owner=None))
    assert (settled.lead_id, settled.state) == (known.lead_id, "master")
    assert value("select array_agg(lists) from leads") == [["lien"]]
    assert value("select array_agg(lead_id) from papers") == [known.lead_id] * 2
    assert value("select count(*) from lead_rows where lead_id = %s", [known.lead_id]) == 3
    again = add(LeadRecord(lead_id=waiting.lead_id), LeadRecord(source_key="filing:1"))
    assert {each.lead_id for each in again} == {known.lead_id}
    with pytest.raises(Refused, match="no lead 999"):
        add(LeadRecord(lead_id=999))


def test_an_error_row_can_be_fixed(add):
    [broken] = add(LeadRecord(owner=ALEX, phones=[Phone(ONE)]))
    [fixed] = add(LeadRecord("201 Elm Dr", zip="78641", lead_id=broken.lead_id))
    assert (broken.state, fixed.state, fixed.lead_id) == ("error", "master", broken.lead_id)


def test_a_newer_sale_changes_the_owner_and_retires_the_phones(add_each, value):
    before = replace(ELM, facts={"last_sale_date": date(2010, 1, 1)}, phones=[Phone(ONE)])
    add_each(before, replace(ELM, owner=PAT, facts={"mailing_address": "9 Oak St"}))
    assert value("select owner_name from master where mailing_address is null") == "Alex Sample"
    add_each(replace(ELM, owner=PAT, facts={"last_sale_date": date(2026, 1, 1)}))
    assert value("select owner_name from prep") == "Pat Placeholder"


def test_a_dnc_flag_holds_wherever_the_number_appears(add_each, value):
    houses = [replace(ELM, unit=str(n), phones=[Phone(ONE, dnc=n == 2 or None)]) for n in (1, 2, 3)]
    add_each(*houses)
    assert value("select count(*) from prep join lead_phones using (lead_id) where dnc") == 3


def test_no_later_record_brings_back_a_poisoned_number(add, tx, value):
    phoned = replace(ELM, phones=[Phone(ONE, status="correct")])
    add(phoned)
    [move] = routing.suppress(tx, [ONE], "wrong_number", "/wrong-number", NOW)
    assert (move.from_state, move.to_state) == ("master", "discovery")
    assert [each.state for each in add(phoned, replace(phoned, unit="2"))] == ["discovery"] * 2
    add(replace(ELM, phones=[Phone(TWO)]))
    assert value("select phone from master") == TWO
    log = "select array_agg(to_state order by move_id) from lead_transitions where lead_id = %s"
    assert value(log, [move.lead_id]) == ["master", "discovery", "master"]


def test_criteria_judge_stored_leads_and_only_on_known_facts(add, tx, value):
    add(replace(ELM, facts={"beds": 2}), replace(ELM, unit="2"), replace(ELM, zip="76541"))
    criteria = Criteria(min_beds=3, counties=["williamson county"])
    assert [move.reason for move in routing.apply_criteria(tx, criteria, NOW)] == [
        "outside the criteria: beds 2 is under 3",
        "outside the criteria: in Bell County",
    ]
    assert add(replace(ELM, unit="3", facts={"beds": 1}))[0].state == "disqualified"
    routing.apply_criteria(tx, Criteria(), NOW)
    assert value("select count(*) from prep") == 4


def test_a_hold_outlasts_later_records(add, tx):
    [placed] = add(ELM)
    tx.execute("update leads set hold_state = 'disqualified', hold_reason = 'will not sell'")
    routing.redecide(tx, [placed.lead_id], "the operator", NOW)
    assert add(replace(ELM, phones=[Phone(ONE)]))[0].reason == "will not sell"


def test_imports_at_once_make_each_property_once(app, value):
    def run(_):
        with app.db.transaction() as tx:
            return add_records(tx, [replace(ELM, unit=str(n)) for n in range(50)], Source("t"), NOW)

    with ThreadPoolExecutor(3) as pool:
        outcomes = sorted(placed[0].outcome for placed in pool.map(run, range(3)))
    assert outcomes == ["merged", "merged", "prep"]
    assert value("select count(*) from leads") == 50


def test_a_parcel_id_that_a_spreadsheet_rounded_identifies_nothing(add):
    lots = [LeadRecord(county="Travis", parcel_id="9.9999E+12", owner=one) for one in (ALEX, PAT)]
    assert [placed.outcome for placed in add(*lots)] == ["discovery"] * 2


def test_a_whole_line_outranks_the_columns_beside_it(add, value):
    add(LeadRecord("201 Elm Dr, Leander, TX 78641", city="New York", state="NY", zip="10001"))
    assert value("select city || zip from prep") == "Leander78641"


def test_a_column_of_one_repeated_value_stays_cheap(add, value):
    owners = [parse_owner(f"Holder {n} LLC") for n in range(3000)]
    add(*(LeadRecord("1 Main St", owner=owner) for owner in owners))
    add(*(LeadRecord(f"{n} Oak St", zip="78641", parcel_id="999") for n in range(1, 3001)))
    assert value("select count(*) from discovery where street_key is not null") == MAX_ALIKE
    assert value("select count(*) from leads") == 6000


@pytest.mark.parametrize(("whose", "door"), [("owner", "prep"), ("resident", "master")])
def test_an_opt_out_covers_the_same_persons_contacts_on_a_later_list(add, tx, whose, door):
    routing.suppress(tx, [ONE], "opt_out", "a text", NOW)
    phones = [Phone(ONE, relation=whose), Phone(TWO)]
    [placed] = add(replace(ELM, phones=phones, emails=[Email("a@example.com")]))
    assert placed.state == door


def test_a_parcel_id_saved_as_a_number_is_the_same_parcel(add):
    ids = ("0900001", "900001.0", "9000010")
    placed = add(*(LeadRecord(county="Travis", parcel_id=parcel_id) for parcel_id in ids))
    assert [each.outcome for each in placed] == ["discovery", "merged", "discovery"]


def test_a_status_given_in_the_evening_is_not_dated_tomorrow(tx, value):
    evening = datetime(2026, 8, 21, 2, tzinfo=UTC)
    add_records(tx, [replace(ELM, facts={"listed": False})], Source("test"), evening)
    assert value("select listing_date::text from leads") == "2026-08-20"


def test_a_large_import_leaves_a_servers_objects_frozen():
    gc.freeze()
    try:
        with routing.tuned_for_bulk():
            made = [[] for _ in range(routing._MANY_OBJECTS + 1000)]
        assert gc.get_freeze_count() > 0 and any(each is made for each in gc.get_objects())
    finally:
        gc.unfreeze()
