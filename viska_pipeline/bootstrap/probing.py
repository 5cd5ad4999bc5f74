"""The kinds of heartbeat that several features' `probes.py` share."""

from datetime import timedelta
from functools import partial

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import Refused
from viska_pipeline.health.heartbeats import Probe, Untested

_RECENT = timedelta(days=4)


def signed_in(app: App, name: str, url: str) -> Probe:
    from viska_pipeline.adapters.probes import open_page
    from viska_pipeline.bootstrap.platform.browser import browser

    return Probe(name, partial(open_page, app.once(browser), url), "it opened without a login")


def last_use(app: App, name: str, query: str) -> Probe:
    """For a credential whose every call is paid or rationed. The query says if the last worked."""

    def check() -> None:
        worked = app.db.value(query, [app.now() - _RECENT])
        if worked is None:
            raise Untested(f"it has no free probe, and was not used in {_RECENT.days} days")
        if not worked:
            raise Refused("its last real call failed")

    return Probe(name, check, "its last real call worked")


def last_paid_call(app: App, vendor: str) -> Probe:
    return last_use(
        app,
        vendor,
        f"SELECT status = 'answered' FROM paid_calls WHERE vendor = '{vendor}' AND called_at > %s"
        " ORDER BY called_at DESC, id DESC LIMIT 1",
    )
