"""Sign-in, and the guards against other sites and other host names."""

import re
from datetime import timedelta

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from viska_pipeline.console.server import create_console
from viska_pipeline.core import passes
from viska_pipeline.core.clock import system_clock
from viska_pipeline.demo.loopback import served

CAP = {"textable": 1, "landline": 1, "day": "2027-03-10"}


@pytest.fixture
def visitor(console):
    headers = {"Accept": "text/html"}
    with httpx.Client(base_url=console.base_url, headers=headers, trust_env=False) as client:
        yield client


def origin(client):
    return {"Origin": str(client.base_url)}


@pytest.mark.parametrize("config", [[{"sql": {"key": "cipher-key-for-tests"}}]])
def test_every_route_but_signing_in_needs_the_operator(app, visitor, routes):
    open_to_all = {"/sign-in", "/sign-out", "/static/{name}"}
    guarded = [route for route in routes if route.path not in open_to_all]
    assert len(guarded) > 45
    foreign = passes.Sessions(app.home, SecretStr("an earlier token")).begin(app.now())
    for route in guarded:
        path = re.sub(r"\{\w+\}", "1", route.path)
        for proof in (
            {},
            {"Authorization": "Bearer wrong", "X-Cipher-Key": "test-operator-token"},
            {"Authorization": "Bearer test-webhook-token"},
            {"Cookie": f"viska_session_{app.settings.platform.console_port}={foreign}"},
        ):
            response = visitor.request(*route.methods, path, headers=origin(visitor) | proof)
            status, words = (403, "X-Cipher-Key") if "sql" in path else (401, "Sign in")
            assert response.status_code == status and words in response.text, path


def test_the_link_signs_in_without_holding_the_token(visitor, link, clock):
    answer = visitor.get(path := link())
    cookie = answer.headers["set-cookie"]
    assert answer.headers["location"] == "/" and "HttpOnly" in cookie
    assert "test-operator-token" not in path + cookie
    assert visitor.get("/").status_code == 200
    clock.advance(days=31)
    assert visitor.get("/").status_code == 401
    assert "expired" in visitor.get(path).text


def test_the_token_signs_in_and_signing_out_ends_it(visitor):
    def give(token):
        return visitor.post("/sign-in", data={"token": token}, headers=origin(visitor)).status_code

    assert (give("wrong"), visitor.get("/").status_code) == (403, 401)
    assert (give("test-operator-token"), visitor.get("/").status_code) == (303, 200)
    visitor.post("/sign-out", headers=origin(visitor))
    assert visitor.get("/").status_code == 401


def test_a_form_from_anywhere_else_changes_nothing(visitor, link, value):
    visitor.get(link())
    for other in ("https://example.com", "http://127.0.0.1:1", "null", None):
        headers = {"Origin": other} if other else {}
        assert visitor.post("/cap", data=CAP, headers=headers).status_code == 403
    assert value("SELECT count(*) FROM import_caps") == 0
    assert visitor.post("/cap", data=CAP, headers=origin(visitor)).status_code == 303
    assert value("SELECT count(*) FROM import_caps") == 1


def test_another_site_may_link_to_a_page_but_not_load_it(visitor, link):
    visitor.get(link())
    for destination, status in {"document": 200, "script": 403, "empty": 403}.items():
        headers = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": destination}
        assert visitor.get("/calls", headers=headers).status_code == status


def test_only_loopback_names_are_answered(console):
    hosts = {"localhost:9000": 200, "example.com": 421, "127.0.0.1.example.com": 421}
    assert {host: console.get("/", headers={"Host": host}).status_code for host in hosts} == hosts
    for path in ("/", "/nowhere"):
        assert "default-src 'none'" in console.get(path).headers["content-security-policy"]


def test_bad_requests_are_refused_and_open_no_incident(console, read, post, value):
    assert "no such page" in read("/nowhere", 404)
    assert "NUL" in read("/calls", 422, county="a\0")
    read("/leads/999", 404)
    read("/leads/" + "9" * 30, 422)
    read("/calls", 422, tier="T9")
    read("/fund/parcels/none", 404)
    read("/documents/1", 404)
    assert "has passed" in post("/cap", 422, **CAP | {"day": "2027-03-09"})["reason"]
    assert "needs a note" in post("/incidents/1/close", 422, note=" ")["reason"]
    assert console.post("/cap", data={"day": "x" * 33 * 2**20}).status_code == 413
    assert value("SELECT count(*) FROM obsidian_error_handler") == 0


@pytest.mark.parametrize("config", [[{"sql": {"key": "cipher-key-for-tests"}}]])
def test_the_sql_endpoint_needs_its_own_key_and_no_cookie(visitor, link):
    def ask(**headers):
        return visitor.post("/webhook/cipher-sql", json={"sql": "SELECT 1 AS n"}, headers=headers)

    assert ask(**{"X-Cipher-Key": "cipher-key-for-tests"}).json()["rows"] == [{"n": 1}]
    visitor.get(link())
    assert ask().status_code == 403


def test_signing_out_ends_that_session_for_a_copied_cookie_too(visitor, link):
    def sign_in():
        visitor.cookies.clear()
        return {"Cookie": visitor.get(link()).headers["set-cookie"].partition(";")[0]}

    phone, desk = sign_in(), sign_in()
    visitor.post("/sign-out", headers=origin(visitor))
    assert visitor.get("/", headers=desk).status_code == 401
    assert visitor.get("/", headers=phone).status_code == 200


def test_cookies_are_secure_behind_tls(visitor, link):
    assert "Secure" not in visitor.get(link()).headers["set-cookie"]
    behind = {
        "X-Forwarded-Proto": "https",
        "Origin": str(visitor.base_url.copy_with(scheme="https")),
    }
    answer = visitor.post("/sign-in", data={"token": "test-operator-token"}, headers=behind)
    assert answer.status_code == 303 and answer.headers["set-cookie"].endswith("; Secure")


def test_sessions_that_have_run_out_are_cleared(app, visitor, clock):
    for _ in range(2):
        visitor.cookies.clear()
        visitor.post("/sign-in", data={"token": "test-operator-token"}, headers=origin(visitor))
        clock.advance(days=31)
    assert len([*(app.home / "sessions").iterdir()]) == 1


@pytest.mark.parametrize("off", ["realestate", "fund"])
def test_only_a_business_that_is_on_has_pages(make_app, off):
    with served(create_console(make_app({off: False})), "test-operator-token") as client:
        today = client.get("/").text
        for business, path in {"realestate": "/calls", "fund": "/fund"}.items():
            assert (f'href="{path}"' in today) == (business != off)
            assert client.get(path).status_code == (404 if business == off else 200)
        assert client.get("/import").status_code == 200


def test_set_up_opens_while_the_database_does_not(make_app, cluster):
    missing = f"{cluster[1].rpartition('/')[0]}/missing"
    with served(
        create_console(make_app({"database_url": missing})), "test-operator-token"
    ) as client:
        client.headers["Accept"] = "text/html"
        assert "database is unavailable" in client.get("/").text
        assert "Broken" in client.get("/set-up").text


def test_viska_console_prints_a_link_that_works(viska, visitor, clock):
    clock.set(None)
    query = viska("console").stdout.strip().partition("?")[2]
    assert visitor.get(f"/sign-in?{query}", follow_redirects=True).url.path == "/"


@given(st.text(), st.integers(1, 10**6))
def test_a_pass_cannot_be_altered_or_outlast_its_time(noise, later):
    token, now = SecretStr("one"), system_clock()
    proof = passes.issue(token, now)
    until, _, signature = proof.partition(".")
    assert passes.holds(proof, token, now)
    assert not passes.holds(proof, token, now + timedelta(hours=12))
    assert not passes.holds(proof, token, now - timedelta(days=2))
    assert not passes.holds(proof, SecretStr("two"), now)
    assert not passes.holds(proof, None, now)
    for forged in (noise, f"{int(until) + later}.{signature}"):
        assert not passes.holds(forged, token, now)
