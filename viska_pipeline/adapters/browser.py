"""Chromium on the operator's own profile. It solves no challenge and disguises nothing."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import orjson
from playwright.sync_api import BrowserContext, Page, Response, sync_playwright
from playwright.sync_api import Error as BrowserError

from viska_pipeline.core.faults import Refused, Transient, Waiting
from viska_pipeline.core.storage.files import locked, make_private, write_atomically
from viska_pipeline.core.vendors import browsing
from viska_pipeline.core.vendors.browsing import Blocked, BrowserSettings

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_OFFLINE_FLAGS = ("--disable-background-networking", "--disable-component-update", "--no-pings")
_LOGIN = "input[type=password]:visible"
# The badge that invisible reCAPTCHA leaves on ordinary pages asks nothing of anyone.
_CHALLENGE = (
    "iframe[src*=captcha]:not([src*='size=invisible']):visible, .g-recaptcha:visible,"
    " .h-captcha:visible, .cf-turnstile:visible, iframe[src*='challenges.']:visible,"
    " #challenge-form, #px-captcha"
)


def find_chromium(settings: BrowserSettings) -> str | None:
    names = [str(settings.chromium.expanduser())] if settings.chromium else _PROGRAMS
    return next(filter(None, map(shutil.which, names)), None)


class Browser:
    """One profile, so sessions take turns, also between processes."""

    def __init__(self, settings: BrowserSettings, home: Path) -> None:
        self._settings = settings
        self._profile = home / settings.profile.expanduser()
        self._cookies = self._profile / "viska-session-cookies.json"

    @contextmanager
    def page(self, *, headless: bool | None = None) -> Iterator[Page]:
        """Playwright's own errors leave as `Transient`."""
        program = find_chromium(self._settings)
        if not program:
            raise Waiting("no Chromium was found: install it, or set browser.chromium")
        try:
            with locked(make_private(self._profile) / "viska.lock"), sync_playwright() as driver:
                context = driver.chromium.launch_persistent_context(
                    self._profile,
                    executable_path=program,
                    headless=self._settings.headless if headless is None else headless,
                    args=_OFFLINE_FLAGS,
                    no_viewport=headless is False,
                )
                try:
                    context.set_default_timeout(self._settings.timeout_seconds * 1000)
                    if self._cookies.exists():
                        context.add_cookies(orjson.loads(self._cookies.read_bytes()))
                    yield context.pages[0] if context.pages else context.new_page()
                finally:
                    with suppress(BrowserError):
                        self._keep_session(context)
                        context.close()
        except BrowserError as fault:
            # The rest is a call log, and a URL's query may hold a token or a name.
            summary = re.sub(r"\?\S+", "", fault.message.partition("\n")[0])
            raise Transient(f"the browser failed: {summary}") from None

    def sign_in(self, url: str) -> None:
        """Show a window at `url`, and return when the operator has closed it."""
        if os.uname().sysname == "Linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
            raise Refused("signing in needs a screen: run this on a desktop, or over `ssh -X`")
        with self.page(headless=False) as page:
            page.goto(url, wait_until="commit")
            while tabs := page.context.pages:
                with suppress(BrowserError):
                    self._keep_session(page.context)
                    tabs[0].wait_for_timeout(500)

    def _keep_session(self, context: BrowserContext) -> None:
        """Chromium forgets cookies without an expiry when it closes, and most logins are such."""
        fleeting = [cookie for cookie in context.cookies() if cookie.get("expires") == -1]
        # With its last window gone, it may have forgotten them already.
        if context.pages:
            write_atomically(self._cookies, orjson.dumps(fleeting))


def visit(page: Page, url: str) -> Response | None:
    """Go to a page. Raises `Blocked` at a wall, and `Transient` or `Refused` at an error page."""
    response = page.goto(url)
    raise_if_blocked(page)
    check_status(response.status if response else 200)
    return response


def check_status(status: int) -> None:
    if status in (401, 403):
        raise Blocked(f"the site refused the browser ({status})")
    if status >= 400:
        fault = Transient if status >= 500 or status in (408, 429) else Refused
        raise fault(f"the site answered {status}")


def raise_if_blocked(page: Page) -> None:
    """Call it wherever content is missing, before concluding that there is none."""
    text = page.evaluate("document.title + ' ' + (document.body?.innerText ?? '')")
    brief = text if len(text) < browsing.WALL_CHARACTERS else page.title()
    if page.locator(_CHALLENGE).count() or browsing.CHALLENGE_WORDS.search(brief):
        raise Blocked("the site shows a bot challenge")
    if page.locator(_LOGIN).count() or browsing.LOGIN_WORDS.search(brief):
        raise Blocked("the site shows a login page")
