"""Takes parcels that another producer made, under their own ids."""

from datetime import date
from typing import Any

from viska_pipeline.core.database.db import Tx, lock
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.fund.research import houses, loader, store
from viska_pipeline.fund.research.conformance import read_parcel, split_parcel
from viska_pipeline.fund.research.handlers import Library
from viska_pipeline.fund.research.parcel import TIERS, Parcel, describe, slugify


def conform(data: bytes, name: str) -> Parcel:
    """The parcel, with any field of Viska's profile that follows from the others put right.

    Its id, title and body are never changed. `source_meta.adapted` names the fields that were.
    """
    theirs = split_parcel(data)
    fields = {key: value for key, value in theirs.fields.items() if value not in (None, "")}
    stated = fields.get("generated"), fields.get("source_meta")
    generated, meta = (each if isinstance(each, dict) else {} for each in stated)
    day = str(fields.get("report_date") or generated.get("at") or "")[:10]
    producer = str(generated.get("by") or "unknown").removeprefix("process:").replace(" ", "-")
    resource = fields.get("resource")
    if not str(resource).startswith(("http://", "https://", "urn:")):
        resource = f"urn:{fields.get('parcel_id')}"
    derived: dict[str, Any] = {
        "description": fields.get("description") or describe(theirs.body) or fields.get("title"),
        "resource": resource,
        "status": fields.get("status", "stable"),
        "generated": generated
        | {"by": f"process:{producer}", "at": generated.get("at") or f"{day}T00:00:00+00:00"},
        "sources": fields.get("sources") or [{"resource": resource}],
        "source": _slug(str(fields.get("source", ""))),
        "source_tier": TIERS.get(str(fields.get("source_kind")), "commentary"),
        "origin": str(fields.get("origin", name)).strip().strip("<>"),
        "report_date": day,
        "source_meta": {"extraction_contract": producer} | meta,
    }
    if "published" in fields:
        derived["published"] = str(fields["published"])[:10]
    if adapted := sorted(key for key, value in derived.items() if fields.get(key) != value):
        derived["source_meta"] = derived["source_meta"] | {"adapted": adapted}
    return read_parcel(Parcel(fields | derived, theirs.body).to_bytes())


def _slug(source: str) -> str:
    """Theirs may be joined by underscores."""
    slug = slugify(source)
    return source if slug and slug == source.replace("_", "-") else slug or houses.UNKNOWN


def handle_parcel(library: Library, arrival: Arrival) -> Apply:
    parcel = conform(arrival.read(), arrival.name)

    def apply(tx: Tx) -> Outcome:
        if parcel.fields["status"] == "deprecated":
            return Outcome({"retired": 1}, 1, "skipped", "a later revision has replaced it")
        answer = {"parcel_id": parcel.parcel_id}
        if not _adopt(tx, library, parcel, arrival.id):
            reason = f"already_delivered as {parcel.parcel_id}"
            return Outcome({"already_delivered": 1}, 1, "duplicate", reason, answer)
        adapted = parcel.meta.get("adapted")
        remark = f"put right: {', '.join(map(str, adapted))}" if adapted else None
        return Outcome({"parcels": 1}, 1, reason=remark, answer=answer)

    return apply


def _adopt(tx: Tx, library: Library, parcel: Parcel, inbox_id: int) -> bool:
    lock(tx, f"parcel:{parcel.fields['resource']}")
    lock(tx, f"parcel:{parcel.parcel_id}")
    if stored := store.read_stored(tx, parcel.parcel_id):
        # Two bodies under one id and one contract are refused, as they are from any source.
        loader.decide(parcel, [stored.parcel], deliberate=False)
        return False
    ours, source, today = None, None, library.clock().date()
    if parcel.fields["source_kind"] == "substack":
        ours = store.find_minted_post(tx, parcel)
        parcel = loader.shelve(library.home, parcel)
    else:
        # Under two names, one broker would count as two sources, and disagree with itself.
        source = houses.name_source(parcel.fields["source"], library.brokers)
    # It belongs to the batch of its own day, and is no news today.
    day = min(date.fromisoformat(parcel.fields["report_date"]), today)
    store.insert(tx, parcel, parcel.parcel_id, 1, store.Provenance(day, inbox_id, source=source))
    if ours:
        store.deprecate(tx, parcel.parcel_id, ours, today)
    return True
