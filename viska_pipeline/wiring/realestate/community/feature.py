"""Community signals: the pull, and the comments that it brings."""

from collections.abc import Iterator
from functools import partial

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.bootstrap.platform.browser import browser
from viska_pipeline.bootstrap.platform.llm import llm
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.realestate.community.settings import PULL_KIND, SIGNALS_KIND, CommunitySettings


def require_feeds(app: App) -> CommunitySettings:
    if not (settings := app.section(CommunitySettings)).feeds:
        raise Waiting("set community.feeds")
    return settings


def _kinds(app: App) -> Iterator[Kind]:
    def pull(arrival: Arrival) -> Apply:
        from viska_pipeline.adapters.community import harvest
        from viska_pipeline.realestate.community.handlers import handle_pull

        posts = harvest(app.once(browser), app.once(require_feeds))
        return partial(handle_pull, posts, arrival, app.now())

    def judge(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.community.handlers import handle_signals

        return handle_signals(app.db, app.once(llm), arrival)

    yield Kind(PULL_KIND, "realestate", pull)
    yield Kind(SIGNALS_KIND, "realestate", judge)


def _doctor(app: App) -> Iterator[Finding]:
    feeds = app.section(CommunitySettings).feeds
    yield Finding.of_setting("Community", feeds, "community.feeds", "the pull button")


FEATURE = Feature(sections=(CommunitySettings,), kinds=_kinds, doctor=_doctor)
