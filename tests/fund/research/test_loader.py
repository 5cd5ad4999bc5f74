from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research import gates, store
from viska_pipeline.fund.research.loader import ExtractorDrift, load, supersede
from viska_pipeline.fund.research.parcel import Parcel, compose, identify, split_body

DAY = date(2026, 3, 3)


def report(body="First body.", contract="test/1", name=b"pdf", origin="a.pdf"):
    return compose(
        parcel_id=identify(name),
        title="Idle ships",
        description="Rates",
        resource=f"urn:{identify(name)}",
        source="alder",
        source_kind="broker",
        origin=origin,
        received_at=datetime(2026, 3, 2, tzinfo=UTC),
        contract=contract,
        body=body,
    )


def test_missing_is_inserted_and_the_first_stands(tx, rows):
    assert load(tx, report(), batch_date=DAY).decision == "inserted"
    for again in (report(), report(origin="moved.pdf"), report("Other.", contract="test/2")):
        assert load(tx, again, batch_date=date(2026, 4, 1)).decision == "unchanged"
    assert rows("SELECT origin, batch_date, body FROM okf_parcels NATURAL JOIN okf_bodies") == [
        {"origin": "a.pdf", "batch_date": DAY, "body": "First body.\n"}
    ]
    assert store.read_one(tx, identify(b"pdf")).text.encode() == report().to_bytes()


def test_another_body_under_the_same_contract_is_drift(tx, value):
    load(tx, report(), batch_date=DAY)
    with pytest.raises(ExtractorDrift, match=f"extractor drift: {identify(b'pdf')}"):
        load(tx, report("Other."), batch_date=DAY)
    assert value("SELECT array_agg(body) FROM okf_bodies") == ["First body.\n"]


def test_a_deliberate_revision_keeps_the_old_one(tx, rows):
    first = load(tx, report(), batch_date=DAY).parcel_id
    later = date(2026, 4, 1)
    second = load(tx, report("Better.", "test/2"), batch_date=later, deliberate=True)
    again = load(tx, report("Better.", "test/2"), batch_date=later, deliberate=True)
    assert (second.decision, again.decision) == ("revised", "unchanged")
    columns = "parcel_id, document_id, status, superseded_by, superseded_date, body"
    found = rows(f"SELECT {columns} FROM okf_parcels NATURAL JOIN okf_bodies ORDER BY revision")
    assert [tuple(row.values()) for row in found] == [
        (first, first, "deprecated", second.parcel_id, later, "First body.\n"),
        (second.parcel_id, first, "stable", None, None, "Better.\n"),
    ]
    assert load(tx, report(), batch_date=later).parcel_id == second.parcel_id


def test_a_corrected_pdf_can_supersede_another_but_not_in_a_circle(tx):
    old, new = (load(tx, report(name=n), batch_date=DAY).parcel_id for n in (b"old", b"new"))
    supersede(tx, old, new, DAY)
    assert [stored.parcel_id for stored in store.read_current(tx)] == [new]
    for pair, reason in [((new, old), "already superseded"), ((new, new), "itself")]:
        with pytest.raises(Refused, match=reason):
            supersede(tx, *pair, DAY)


def test_nothing_that_fails_the_profile_is_stored(tx, value):
    with pytest.raises(Refused, match="source_tier"):
        load(tx, Parcel(report().fields | {"source_tier": "commentary"}, "Body"), batch_date=DAY)
    assert value("SELECT count(*) FROM okf_parcels") == 0


def test_a_parcel_is_stored_whole_or_not_at_all(tx, value):
    broken = [store.StoredFigure(1, "figures/a.png", None)]
    with pytest.raises(psycopg.errors.NotNullViolation):
        load(tx, report(), batch_date=DAY, figures=broken)
    assert value("SELECT count(*) FROM okf_parcels") == 0


def test_racing_loaders_insert_once(app):
    def race(_):
        with app.db.connection() as connection:
            return load(connection, report(), batch_date=DAY).decision

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(race, range(4))) == ["inserted", *["unchanged"] * 3]


def test_the_database_itself_refuses_changes(tx):
    load(tx, report(), batch_date=DAY)
    for change in (
        "UPDATE okf_bodies SET body = 'x'",
        "DELETE FROM okf_bodies",
        "TRUNCATE okf_bodies",
        "UPDATE okf_parcels SET frontmatter = ''",
        "DELETE FROM okf_parcels",
    ):
        with pytest.raises(psycopg.errors.RestrictViolation, match="insert-only"):
            tx.execute(change)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("source-document", "memo", "type: must be"),
        ("Rates", "Other", "not those that were stored"),
    ],
)
def test_the_conformance_gate_catches_tampering(tx, old, new, reason):
    load(tx, report(), batch_date=DAY)
    assert gates.parcels_conform(tx).ok
    tx.execute("ALTER TABLE okf_parcels DISABLE TRIGGER bytes_stand")
    tx.execute("UPDATE okf_parcels SET frontmatter = replace(frontmatter, %s, %s)", [old, new])
    verdict = gates.parcels_conform(tx)
    assert not verdict.ok
    assert reason in verdict.reason


@given(st.text("ab \n", max_size=300), st.integers(2, 40))
def test_stretches_cover_a_body_exactly(body, limit):
    stretches = split_body(body, limit)
    assert "".join(body[start : start + length] for start, length in stretches) == body
    assert all(length <= limit for _, length in stretches)
