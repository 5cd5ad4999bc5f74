"""A console on a real port, a client that holds the token, and Chromium."""

from datetime import datetime
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from viska_pipeline.adapters.browser import find_chromium
from viska_pipeline.console.server import create_console, create_site
from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.passes import sign_in_link
from viska_pipeline.core.vendors.browsing import BrowserSettings
from viska_pipeline.demo.loopback import served

expect.set_options(timeout=30_000)

LEADS = """\
Address,City,Zip,Owner,Beds,Sq Ft,Phone 1,Phone 2,List
1 Oak St,Round Rock,78664,Dana Reed,3,1500,512-555-0101,512-555-0111,probate
2 Oak St,Round Rock,78664,Lee Park,3,,512-555-0102,,absentee
3 Elm St,Kyle,78640,Ida Moss,3,,512-555-0103,,absentee
"""


@pytest.fixture
def clock(clock):
    clock.set(datetime(2027, 3, 10, 8, tzinfo=CHICAGO))
    return clock


@pytest.fixture
def console(app, patient):
    token = app.settings.platform.operator_token.get_secret_value()
    with served(create_console(app), token) as client:
        yield client


@pytest.fixture
def routes(app):
    return create_site(app).routes


@pytest.fixture
def read(console):
    def get(path, status=200, **query):
        response = console.get(path, params=query or None, headers={"Accept": "text/html"})
        assert response.status_code == status, response.text
        return response.text

    return get


@pytest.fixture
def post(console):
    def send(path, expect=200, **fields):
        response = console.post(path, data=fields)
        assert response.status_code == expect, response.text
        return response.json()

    return send


@pytest.fixture
def leads(ingest, scrub):
    scrub()
    assert ingest("leads", "leads.csv", LEADS).rows["master"] == 3


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=find_chromium(BrowserSettings()))
        yield browser
        browser.close()


@pytest.fixture
def link(app):
    """The path that signs in, as of when it is asked for. The console's port is not the home's."""
    return lambda: f"/sign-in?{urlsplit(sign_in_link(app.settings.platform, app.now())).query}"


@pytest.fixture
def page(console, chromium, link):
    """Signed in by the link. Any script error, breach of the policy or outside request fails."""
    base, faults = str(console.base_url), []
    context = chromium.new_context(base_url=base)
    page = context.new_page()
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(base) or faults.append(sent.url))
    page.goto(link())
    yield page
    context.close()
    assert faults == []
