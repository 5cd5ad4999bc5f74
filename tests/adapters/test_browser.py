from contextlib import contextmanager

import pytest

from viska_pipeline.adapters.browser import Browser, visit
from viska_pipeline.core.faults import Transient, Waiting
from viska_pipeline.core.vendors.browsing import Blocked, BrowserSettings
from viska_pipeline.demo.simulators.base import Reply, Simulator

PAGES = {
    "/enter": "<script>setInterval(() => console.log('open'), 200)</script>",
    "/login": "<form><input type=password></form>",
    "/challenge": "<title>Just a moment...</title>",
    "/captcha": "<div class=g-recaptcha style='height:70px'></div>",
    "/article": "<p>Please log in, he wrote. "
    + "More words. " * 200
    + "<input type=password hidden>",
}


class Site(Simulator):
    def answer(self, call):
        headers = {"Content-Type": "text/html"}
        if call.path == "/enter":
            headers["Set-Cookie"] = "session=1"
        status = {"/forbidden": 403, "/down": 503}.get(call.path, 200)
        return Reply(PAGES.get(call.path, f"<p>{call.headers.get('Cookie')}"), status, headers)


def test_walls_are_blocked_and_a_session_outlives_the_browser(tmp_path, monkeypatch):
    browser = Browser(BrowserSettings(), tmp_path)
    saved = tmp_path / "browser/viska-session-cookies.json"
    with Site() as site:
        with browser.page() as page:
            for path in ("/login", "/challenge", "/captcha", "/forbidden"):
                with pytest.raises(Blocked):
                    visit(page, site.url + path)
            with pytest.raises(Transient, match="503"):
                visit(page, f"{site.url}/down")
            visit(page, f"{site.url}/article")

        # With no screen here the window is hidden, and closed when the operator would close it.
        @contextmanager
        def hidden_window(headless):
            with Browser(BrowserSettings(), tmp_path).page() as window:
                window.on("console", lambda _: b"session" in saved.read_bytes() and window.close())
                yield window

        with monkeypatch.context() as patch:
            patch.setenv("DISPLAY", "unused")
            patch.setattr(browser, "page", hidden_window)
            browser.sign_in(f"{site.url}/enter")
        with browser.page() as page:
            visit(page, f"{site.url}/who")
            assert page.inner_text("p") == "session=1"


def test_a_missing_chromium_names_its_setting(tmp_path):
    browser = Browser(BrowserSettings(chromium=tmp_path / "nothing"), tmp_path)
    with pytest.raises(Waiting, match=r"browser\.chromium"), browser.page():
        pass
