"""Review: filings that were read in doubt, and any filing beside its page, to be corrected."""

from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request, Response

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Fields, Id, Search, Tab, done, show
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.filings import review
from viska_pipeline.realestate.filings.correcting import require
from viska_pipeline.realestate.filings.fields import write
from viska_pipeline.realestate.filings.records import LABELS, Filing
from viska_pipeline.wiring.realestate.filings.feature import correct_filing, registry

TAB = Tab(
    29, "Review", "Filings", "/review/filings", f"SELECT FROM lis_pendens WHERE {review.DOUBTFUL}"
)
router = page_router()

_KEYS = dict(zip(LABELS, "oadmltc", strict=True))
_MOST_OFFERED = 9
_MOST_PAGES = 40
_MOST_TEXT = 100_000
_LATEST_CHANGES = 30


@router.get(TAB.path)
def filings(request: Request, app: AppDep, q: Search = "", unplaced: bool = False) -> Response:
    query, today = plain(q).strip(), day_of(app.now())
    with app.db.connection() as tx:
        waiting = review.UNPLACED if unplaced else review.DOUBTFUL
        found = (
            review.search(tx, query, today) if query else review.list_waiting(tx, today, waiting)
        )
        changes = review.list_changes(tx, most=_LATEST_CHANGES)
    listed = [row | {"why": review.describe_wait(row)} for row in found]
    context = {"query": query, "unplaced": unplaced, "today": today, "most": review.MOST}
    return show(request, "filings", TAB, filings=listed, changes=changes[::-1], **context)


@router.get("/filings/{filing_id}")
def filing(request: Request, app: AppDep, filing_id: Id) -> Response:
    from viska_pipeline.adapters.page_pictures import count_pages

    with app.db.connection() as tx:
        found = require(tx, filing_id)
        path = _locate(app, tx, found)
        query = "SELECT cells FROM filing_rows WHERE filing_id = %s AND cells <> '{}' LIMIT 5"
        index_rows = [cells for (cells,) in tx.execute(query, [filing_id])]
        changes = review.list_changes(tx, filing_id, most=_LATEST_CHANGES)
        following = review.find_next(tx, filing_id, day_of(app.now()))
    count = count_pages(path) if path else 0
    pages = (found.pages or range(1, count + 1))[:_MOST_PAGES] if count else []
    return show(
        request,
        "filing",
        TAB,
        filing=found,
        fields=_describe_fields(found),
        pages=pages,
        text=_read_text(path) if path and not count else None,
        index_rows=index_rows,
        changes=changes,
        following=following,
        types=list(app.once(registry).types),
    )


@router.post("/filings/{filing_id}")
def correct(request: Request, app: AppDep, filing_id: Id, fields: Fields) -> Response:
    """A field is taken only if it was in doubt or was changed, so a stale form undoes nothing."""
    if "another" in fields:
        added = correct_filing(app, filing_id, fields, another=True)
        notice = f"It is filing {added.filing_id}{_say_lead(added)}. Now type the next property."
        return done(request, f"/filings/{filing_id}", notice)
    with app.db.connection() as tx:
        doubts = require(tx, filing_id).open_questions
        query = f"SELECT {review.DOUBTFUL} FROM lis_pendens WHERE filing_id = %s"
        was_waiting = value(tx, query, [filing_id])
        following = review.find_next(tx, filing_id, day_of(app.now()))
    typed = {
        name: fields[name]
        for name in LABELS.keys() & fields
        if name in doubts or fields[name].split() != fields.get(f"was_{name}", "?").split()
    }
    if "no_filing" in fields:
        typed = {"doc_type": ""}
    elif typed.get("doc_type") == "":
        raise Refused("choose its type, or say that it is not a filing")
    saved = correct_filing(app, filing_id, typed)
    notice = f"Filing {filing_id} is saved{_say_lead(saved)}."
    onward = f"/filings/{following}" if following else TAB.path
    return done(request, onward if was_waiting else f"/filings/{filing_id}", notice)


@router.get("/filings/{filing_id}/pages/{number}")
def page_picture(app: AppDep, filing_id: Id, number: Id) -> Response:
    from viska_pipeline.adapters.page_pictures import draw_pages

    with app.db.connection() as tx:
        path = _locate(app, tx, require(tx, filing_id))
    if not (path and number and (pictures := draw_pages(path, [number]))):
        raise HTTPException(404, "that page is not stored")
    return Response(pictures[0].content, media_type=pictures[0].media_type)


def _say_lead(filing: Filing) -> str:
    where = f": lead {filing.lead_id}, {filing.address or 'with no address yet'}"
    return where if filing.lead_id else ", and makes no lead"


def _locate(app: App, tx: Tx, filing: Filing) -> Path | None:
    blob = value(tx, "SELECT blob FROM inbox WHERE id = %s", [filing.document_id])
    return app.blobs.path(blob) if blob and app.blobs.exists(blob) else None


def _read_text(path: Path) -> str | None:
    """None for a file that is no text, such as a damaged scan."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MOST_TEXT)
    return None if "\0" in text else text


def _describe_fields(filing: Filing) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "label": label,
            "key": _KEYS[name],
            "value": write(filing, name) or "",
            "doubt": filing.doubts.get(name, filing.reason)
            if name in filing.open_questions
            else "",
            "offers": _list_offers(filing, name),
        }
        for name, label in LABELS.items()
    ]


def _list_offers(filing: Filing, name: str) -> list[dict[str, Any]]:
    """Each value once, with every place where it is printed."""
    offers: dict[str, dict[str, Any]] = {}

    def offer(text: str, role: str, words: str = "") -> dict[str, Any]:
        new = {"value": text, "role": role, "words": words, "boxes": []}
        return offers.setdefault(text.casefold(), new)

    for parcel in filing.candidates if name == "stated_address" else ():
        if parcel["address"]:
            about = filter(None, (parcel.get("owner_name"), parcel.get("legal_description")))
            offer(parcel["address"], " and ".join(parcel["matched_on"]), " · ".join(about))
    for each in filing.evidence.get(name, ()):
        offer(each.value, each.role, each.words)["boxes"] += [(each.page, *b) for b in each.boxes]
    if read := filing.as_read.get(name):
        offer(read, "as it was read")
    return list(offers.values())[:_MOST_OFFERED]
