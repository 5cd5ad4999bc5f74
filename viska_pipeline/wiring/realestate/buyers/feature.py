"""Buyer intel's handlers."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import orjson

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature
from viska_pipeline.bootstrap.platform.llm import llm
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Handler, Kind, Receipt, Undone
from viska_pipeline.realestate.buyers.kinds import KINDS
from viska_pipeline.realestate.buyers.settings import DOMAIN, BuyerSettings
from viska_pipeline.wiring.realestate.geo.feature import geocoding

if TYPE_CHECKING:
    from viska_pipeline.realestate.buyers.deeds.handlers import Deeds

_MAX_FILE_BYTES = 500 << 20


def deed_pulls(app: App) -> "Deeds":
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.realestate.buyers.deeds.handlers import Deeds

    return Deeds(app.section(BuyerSettings), read_tables, app.blobs, app.now)


def submit(app: App, kind: str, **body: Any) -> Receipt:
    """What a route would do with this body, for the command line and the schedule."""
    inbox_id = app.db.call(inbox.add, inbox.envelope(kind, app.now(), body=orjson.dumps(body)))
    receipt = app.inbox.process(inbox_id)
    if receipt.status == "pending":
        raise Transient(f"{receipt.reason}; arrival {inbox_id} is kept for another try")
    if receipt.status != "done":
        raise Refused(receipt.reason)
    return receipt


def handlers(app: App) -> Mapping[str, Handler]:
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.realestate.buyers.capture import handlers as capture
    from viska_pipeline.realestate.buyers.capture.refinement import RefineVerdicts
    from viska_pipeline.realestate.buyers.capture.thread import Capture
    from viska_pipeline.realestate.buyers.commands import command, prepared
    from viska_pipeline.realestate.buyers.counties import messenger, proposer
    from viska_pipeline.realestate.buyers.deeds.handlers import PullDecision
    from viska_pipeline.realestate.buyers.ranking import handlers as ranking

    settings, model, pulls = app.section(BuyerSettings), app.once(llm), app.once(deed_pulls)
    home = settings.home_states
    record = capture.RecordCapture(home, app.once(geocoding), app.db, app.errors, model.configured)
    return {
        "capture": prepared(Capture, record),
        "post-location": command(capture.Placement, partial(capture.place_post, home)),
        "verdicts": RefineVerdicts(app.db, model, home),
        "deeds": pulls.handle_file,
        "zip-buyers": pulls.handle_chunk,
        "deeds-quiet": lambda _: pulls.settle_due,
        "pull-decision": command(PullDecision, pulls.apply_decision),
        "listsource": partial(ranking.handle_export, read_tables),
        "zip-ranks": prepared(ranking.PostedRanks, partial(ranking.handle_posted, home)),
        "zip-status": command(ranking.ZipStatus, ranking.set_input),
        "operator-score": command(ranking.OperatorScore, ranking.set_input),
        "proposal": command(proposer.Proposal, partial(proposer.propose, settings)),
        "county-decision": command(proposer.CountyDecision, partial(proposer.decide, settings)),
        "buyer-drafts": messenger.DraftMessages(settings, app.db, model, app.now),
        "draft-status": command(messenger.DraftStatus, messenger.mark_draft),
    }


def _kinds(app: App) -> Iterator[Kind]:
    def handle(arrival: Arrival) -> Apply:
        return app.once(handlers)[arrival.kind](arrival)

    def undo(tx: Tx, inbox_id: int) -> Undone:
        return app.once(deed_pulls).undo(tx, inbox_id)

    for name, (workflow, way, _) in KINDS.items():
        live, files = way == "live", way == "file"
        kind = Kind(name, DOMAIN, handle, workflow.name, live, files, _MAX_FILE_BYTES)
        yield replace(kind, undo=undo) if name in ("deeds", "zip-buyers") else kind


FEATURE = Feature(sections=(BuyerSettings,), kinds=_kinds)
