"""`/zip-county`: the one offline resolver."""

from contextlib import suppress
from typing import Any

from fastapi import HTTPException

from viska_pipeline.core.database.db import DatabaseDown
from viska_pipeline.core.monitoring import events
from viska_pipeline.gateway.access import AppDep, webhook_router
from viska_pipeline.realestate.buyers.kinds import ZIP_RANKING
from viska_pipeline.realestate.geo import store, zips

router = webhook_router("buyers")


@router.get("/zip-county")
def zip_county(app: AppDep, zip: str) -> dict[str, Any]:
    """The county where most of a ZIP's people live, and its shares once a Census file is loaded."""
    place = zips.resolve(zip[:40])
    if place is None:
        raise HTTPException(404, f"{zip[:20]!r} is not a United States ZIP code")
    # Null shares mean that the database is down, which the answer itself does not need.
    shares = None
    with suppress(DatabaseDown), app.db.connection() as connection:
        shares = store.list_shares(connection, place.zip)
        events.count(connection, ZIP_RANKING.name, {"ranking_lookups": 1}, app.now())
    facts = ("zip", "county", "state", "city", "timezone")
    return {"ok": True, **{name: getattr(place, name) for name in facts}, "shares": shares}
