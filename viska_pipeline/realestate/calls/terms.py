"""The calculator's terms, which stay with the lead."""

from dataclasses import asdict

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.realestate.calls.requests import BriefRequest, to_cents
from viska_pipeline.realestate.calls.rules.offer import Terms


def given_in(asked: BriefRequest) -> Terms:
    arv, repairs, fee = map(to_cents, (asked.arv, asked.repairs, asked.fee))
    return Terms(arv, repairs, fee, asked.share, asked.condition)


def load(tx: Tx, lead_id: int) -> tuple[Terms, list[str]]:
    """With the keys of the comparables that are struck out."""
    for kept in rows(tx, "SELECT * FROM offer_terms WHERE lead_id = %s", [lead_id]):
        return Terms(**{name: kept[name] for name in asdict(Terms())}), kept["struck"]
    return Terms(), []


def keep(tx: Tx, lead_id: int, terms: Terms) -> None:
    tx.execute("INSERT INTO offer_terms VALUES (%s) ON CONFLICT DO NOTHING", [lead_id])
    changes = ", ".join(f"{name} = %({name})s" for name in asdict(terms))
    query = f"UPDATE offer_terms SET {changes} WHERE lead_id = %(lead_id)s"
    tx.execute(query, asdict(terms) | {"lead_id": lead_id})


def strike(tx: Tx, lead_id: int, key: str, *, out: bool) -> None:
    tx.execute("INSERT INTO offer_terms VALUES (%s) ON CONFLICT DO NOTHING", [lead_id])
    query = """UPDATE offer_terms SET struck = array_remove(struck, %s) || %s::text[]
        WHERE lead_id = %s"""
    tx.execute(query, [key, [key] * out, lead_id])
