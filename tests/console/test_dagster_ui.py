"""The guard in front of Dagster's UI. tests/stack/ has it in front of the real one."""

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from viska_pipeline.console.access import sessions
from viska_pipeline.console.dagster_ui import guard

HOME = "http://127.0.0.1:8702"
OWN = {"Origin": HOME, "Sec-Fetch-Site": "same-origin"}
OTHER_PORT = {"Origin": "http://127.0.0.1:3000", "Sec-Fetch-Site": "same-site"}
LINK = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}


@pytest.fixture
def heard():
    return []


@pytest.fixture
def client(app, heard):
    async def greet(socket):
        await socket.accept()
        async for text in socket.iter_text():
            heard.append(text)
            await socket.send_text("ok")

    page = Route("/{path:path}", lambda _: PlainTextResponse("ok"), methods=["GET", "POST"])
    site = Starlette(routes=[WebSocketRoute("/graphql", greet), page])
    return TestClient(guard(app, site), HOME, follow_redirects=False)


@pytest.fixture
def cookie(app):
    platform = app.settings.platform
    session = sessions(app).begin(app.now())
    return {"Cookie": f"viska_session_{platform.console_port}={session}"}


def test_who_is_answered(client, cookie):
    operator = {"Authorization": "Bearer test-operator-token"}
    cases = [
        ("POST", "/graphql", {}, 401),
        ("POST", "/graphql", OWN, 401),
        ("POST", "/graphql", {"Authorization": "Bearer test-webhook-token"}, 401),
        ("POST", "/graphql", operator, 200),
        ("POST", "/graphql", operator | {"Host": "rebound.example"}, 421),
        ("POST", "/graphql", cookie | OWN, 200),
        ("POST", "/graphql", cookie | OTHER_PORT, 403),
        ("GET", "/graphql?query={version}", cookie | LINK, 403),
        ("GET", "/runs", cookie | LINK, 200),
        ("GET", "/runs", cookie | LINK | {"Sec-Fetch-Dest": "iframe"}, 403),
        ("GET", "/server_info", {}, 401),
    ]
    for method, path, headers, status in cases:
        assert client.request(method, path, headers=headers).status_code == status, (path, headers)
    assert "viska console" in client.post("/graphql").text


def test_the_websocket_opens_only_from_dagsters_own_signed_in_page(client, cookie):
    address = "ws://127.0.0.1:8702/graphql"
    with client.websocket_connect(address, headers=cookie | OWN):
        pass
    rebound = {"Host": "rebound.example", "Origin": "http://rebound.example"}
    for headers in (dict(OWN), cookie | OTHER_PORT, dict(cookie), cookie | rebound):
        with pytest.raises(WebSocketDisconnect), client.websocket_connect(address, headers=headers):
            pass


def test_signing_out_at_the_console_shuts_dagster_and_its_open_socket(
    client, cookie, console, heard
):
    with client.websocket_connect("ws://127.0.0.1:8702/graphql", headers=cookie | OWN) as socket:
        socket.send_text("before")
        socket.receive_text()
        console.post("/sign-out", headers=cookie)
        socket.send_text("after")
    assert heard == ["before"]
    assert client.post("/graphql", headers=cookie | OWN).status_code == 401


def test_a_visitor_signs_in_at_the_console_and_comes_back(app, client, console):
    platform = app.settings.platform
    sent = client.get("/runs", headers={"Accept": "text/html"}).headers["location"]
    assert sent == f"http://127.0.0.1:{platform.console_port}/sign-in?dagster=%2Fruns"
    for path, onward in (
        ("/runs", f"http://127.0.0.1:{platform.dagster_port}/runs"),
        ("//elsewhere.example", f"http://127.0.0.1:{platform.dagster_port}//elsewhere.example"),
        ("@elsewhere.example", "/"),
    ):
        answer = console.post("/sign-in", data={"token": "test-operator-token", "dagster": path})
        assert answer.json()["next"] == onward
