import re

import pytest

from viska_pipeline.core.incoming.arrivals import Kind, Outcome
from viska_pipeline.gateway.limits import MAX_BODY_BYTES

WEBHOOK = "test-webhook-token"


def operations(gateway):
    for path, methods in gateway.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), re.sub(r"\{\w+\}", "1", path), operation.get("security")


def test_every_route_refuses_a_missing_or_wrong_token(gateway, value):
    routes = list(operations(gateway))
    del gateway.headers["Authorization"]
    admitted = set()
    for method, path, security in routes:
        tokens = ["", "wrong", *([WEBHOOK] if security == [{"operator": []}] else [])]
        for prefix, token in ((prefix, token) for prefix in ("", "/webhook") for token in tokens):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            answer = gateway.request(method, f"{prefix}{path}?token={token}", headers=headers)
            if answer.status_code not in (401, 403):
                admitted.add((method, path))
    assert admitted - {("GET", "/dropbox")} == {("GET", "/healthz")}
    assert value("SELECT count(*) FROM inbox") == 0


def test_the_webhook_token_works_in_the_query_but_reads_nothing(gateway):
    del gateway.headers["Authorization"]
    assert gateway.post(f"/intake-event?token={WEBHOOK}", json={}).status_code == 200
    assert gateway.get(f"/inbox/1?token={WEBHOOK}").status_code == 401


def test_with_no_token_set_nothing_is_admitted(make_app):
    from viska_pipeline.demo.loopback import served
    from viska_pipeline.gateway.server import create_gateway

    app = make_app({"webhook_token": "", "operator_token": ""})
    with served(create_gateway(app), "x") as client:
        del client.headers["Authorization"]
        assert client.post("/intake-event?token=", json={}).status_code == 401


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused(gateway, value, chunked):
    body = b" " * (MAX_BODY_BYTES + 1)
    answer = gateway.post("/sourcing", content=iter([body]) if chunked else body)
    assert (answer.status_code, value("SELECT count(*) FROM inbox")) == (413, 0)


class TestUploads:
    @pytest.fixture(autouse=True)
    def sizes(self, app):
        def handle(arrival):
            return lambda tx: Outcome({"bytes": len(arrival.read())})

        app.kinds["sizes"] = Kind("sizes", "platform", handle, files=True, max_bytes=3_000_000)

    def test_raw_and_multipart_are_the_same_file(self, app, gateway):
        content = bytes(range(256)) * 10_000
        first = gateway.post("/files/sizes?name=..\\..\\a.bin", content=content)
        second = gateway.post("/webhook/files/sizes", files={"file": ("b.bin", content)})
        assert (first.status_code, first.json()) == (202, second.json())
        app.apply_pending(["sizes"])
        receipt = gateway.get(f"/inbox/{first.json()['id']}").json()
        assert (receipt["name"], receipt["rows"]) == ("a.bin", {"bytes": len(content)})

    def test_refusals_store_nothing(self, app, gateway):
        two = [("file", ("a", b"a")), ("file", ("b", b"b"))]
        assert gateway.post("/files/sizes", files=two).status_code == 422
        assert gateway.post("/files/sizes", content=iter([b"a" * 3_000_001])).status_code == 413
        assert gateway.post("/files/nothing", content=b"a").status_code == 404
        assert [path for path in app.blobs.root.rglob("*") if path.is_file()] == []
