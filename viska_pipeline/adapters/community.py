"""Reads the comments under a community's latest posts, in the operator's own session."""

from contextlib import suppress
from urllib.parse import urldefrag, urlsplit

from playwright.sync_api import Error as BrowserError
from playwright.sync_api import Page
from playwright.sync_api import TimeoutError as BrowserTimeout

from viska_pipeline.adapters.browser import Browser, raise_if_blocked
from viska_pipeline.adapters.probes import visit_signed_in
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.vendors.browsing import Blocked
from viska_pipeline.realestate.community.handlers import Harvest
from viska_pipeline.realestate.community.settings import CommunitySettings

# Comments load after their post does, and a post may have none.
_COMMENTS_WAIT_MS = 4000
_READ_COMMENTS = """
(comments, [author, text]) => comments.map(comment => {
    const writer = comment.querySelector(author);
    const link = writer?.closest('a') ?? writer?.querySelector('a');
    return {
        author: writer?.innerText ?? null,
        profile_url: link?.href ?? null,
        text: [...comment.querySelectorAll(text)].map(part => part.innerText).join('\\n'),
        url: location.href,
    };
})
"""


def harvest(browser: Browser, settings: CommunitySettings) -> Harvest:
    """A page that fails is noted and passed over. A wall ends that feed."""
    found = Harvest()
    try:
        with browser.page() as page:
            for feed in settings.feeds:
                try:
                    for post in _list_posts(page, feed, settings):
                        _read_post(page, post, settings, found)
                except Refused as fault:
                    advice = "; sign in with `viska login`" if isinstance(fault, Blocked) else ""
                    found.faults.append(f"{fault}{advice}")
    except ViskaError as fault:
        if not found.comments:
            raise
        found.faults.append(describe(fault))
    if not (found.comments or found.faults):
        found.faults.append("no post shows a comment; check community.comment")
    return found


def _list_posts(page: Page, feed: str, settings: CommunitySettings) -> list[str]:
    visit_signed_in(page, feed)
    links = page.locator(settings.post_link)
    with suppress(BrowserTimeout):
        links.first.wait_for(state="attached")
    addresses = (
        urldefrag(each).url for each in links.evaluate_all("l => l.map(a => a.href ?? '')")
    )
    # Members write links too, and the operator's session must not follow them elsewhere.
    posts = [each for each in addresses if urlsplit(each)[:2] == urlsplit(page.url)[:2]]
    if not posts:
        raise_if_blocked(page)
        raise Refused("a feed shows no post; check the session, and community.post_link")
    return list(dict.fromkeys(posts))[: settings.max_posts]


def _read_post(page: Page, url: str, settings: CommunitySettings, found: Harvest) -> None:
    page.wait_for_timeout(1000 * settings.pause_seconds)
    try:
        visit_signed_in(page, url)
        comments = page.locator(settings.comment)
        with suppress(BrowserTimeout):
            comments.first.wait_for(state="attached", timeout=_COMMENTS_WAIT_MS)
        found.comments += comments.evaluate_all(_READ_COMMENTS, [settings.author, settings.text])
    except Blocked:
        raise
    except ViskaError as fault:
        found.faults.append(f"a post could not be read: {fault}")
    except BrowserError:
        found.faults.append("a post could not be read: the browser failed on it")
