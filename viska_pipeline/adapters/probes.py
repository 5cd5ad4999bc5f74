"""Free requests that show whether a credential or a browser session still works."""

import re
from contextlib import closing
from urllib.parse import urlsplit

from playwright.sync_api import Page

from viska_pipeline.adapters.browser import Browser, visit
from viska_pipeline.adapters.http import Vendor
from viska_pipeline.core.vendors.browsing import Blocked

_LOGIN_ADDRESS = re.compile(r"\b(?:log[-_]?[io]n|sign[-_]?in|sso|o?auth2?|authorize)\b", re.I)


def send_nothing(vendor: Vendor, url: str) -> None:
    """An empty request does no work. Only a known caller is told that it is malformed."""
    response = vendor.send("POST", url, json={})
    if response.is_redirect or response.text.lstrip().startswith("<"):
        raise Blocked(f"{vendor.name} answered {response.status_code} with a page or a redirect")
    if response.status_code not in (400, 422):
        vendor.check(response)


def check_slack(webhook_url: str) -> None:
    with closing(Vendor("Slack")) as vendor:
        send_nothing(vendor, webhook_url)


def open_page(browser: Browser, url: str) -> None:
    with browser.page() as page:
        visit_signed_in(page, url)


def visit_signed_in(page: Page, url: str) -> None:
    """A login that asks for the email first has no password field, so its address must tell."""
    visit(page, url)
    if _login_words(page.url) - _login_words(url):
        raise Blocked("the site redirected to a login page")


def _login_words(url: str) -> set[str]:
    parts = urlsplit(url)
    return set(_LOGIN_ADDRESS.findall(parts.netloc + parts.path))
