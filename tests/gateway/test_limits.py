import asyncio
import socket
from contextlib import closing, suppress
from functools import partial

import pytest
from starlette.responses import Response
from uvicorn.server import ServerState

from viska_pipeline.bootstrap.platform.queues import replay_spools
from viska_pipeline.gateway import limits, listen

EVENT = {"workflow": "w", "sensor": "s"}


def begin(client, path, length):
    line = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=20)
    head = f"POST {path}?token=test-webhook-token HTTP/1.1\r\nContent-Length: {length}\r\n\r\n"
    line.sendall(head.encode())
    return line


def test_an_allowance_grows_back_evenly_and_never_past_an_hours_worth():
    allowance = limits.Allowance(60, 0)
    assert sum(allowance.take(0) for _ in range(100)) == 60
    assert sum(allowance.take(150) for _ in range(100)) == 2
    assert sum(allowance.take(10**6) for _ in range(100)) == 60


@pytest.mark.parametrize("config", [[{"gateway_hourly_requests": 5}]])
def test_a_runaway_sender_is_refused_reported_once_and_holds_up_no_other_route(app, gateway, rows):
    for _ in range(10):
        wrong = gateway.post("/intake-event", json=EVENT, headers={"Authorization": "Bearer no"})
        assert wrong.status_code == 401
    answers = [gateway.post("/intake-event", json=EVENT) for _ in range(8)]
    assert [answer.status_code for answer in answers] == [200] * 5 + [429] * 3
    assert answers[-1].headers["Retry-After"] and "5 requests an hour" in answers[-1].text
    assert gateway.post("/sourcing", json={"rows": []}).status_code == 202
    replay_spools(app)
    incidents = rows("SELECT node, occurrences FROM obsidian_error_handler")
    assert incidents == [{"node": "/intake-event", "occurrences": 1}]


def test_large_bodies_share_a_budget_that_small_ones_pass(gateway, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD_BYTES", 2**17)

    def statuses(size, until):
        body = b'{"rows": []}'.ljust(size)
        return (gateway.post("/sourcing", content=body).status_code == until for _ in range(200))

    with begin(gateway, "/sourcing", 2**20) as one, begin(gateway, "/sourcing", 2**20) as other:
        one.sendall(b" " * 2**16)
        other.sendall(b" " * 2**16)
        assert any(statuses(2**17, until=429))
        assert next(statuses(2**16, until=202))
    assert any(statuses(2**17, until=202))


class SkippingLoop(asyncio.SelectorEventLoop):
    """Its clock moves only when nothing is left to do, and then straight to the next timer."""

    def __init__(self):
        super().__init__()
        self._now, select = 0, self._selector.select

        def skip(seconds):
            if not (ready := select(0)):
                self._now += seconds
            return ready

        self._selector.select = skip

    def time(self):
        return self._now


async def send_slowly(step):
    """Posts a body in 25 steps, each a tenth of the time allowed. Gives the answer's start."""

    async def accept(scope, receive, send):
        while (await receive()).get("more_body"):
            pass
        await Response(status_code=202)(scope, receive, send)

    config = listen.configure(accept, "127.0.0.1", 0)
    ours, theirs = socket.socketpair()
    serve = partial(config.http, config, ServerState(), {})
    transport, _ = await asyncio.get_running_loop().connect_accepted_socket(serve, theirs)
    with ours, closing(transport), suppress(ConnectionError):
        ours.setblocking(False)
        ours.sendall(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (25 * step or 1))
        for _ in range(25):
            await asyncio.sleep(listen.BODY_SECONDS / 10)
            ours.sendall(b"x" * step)
        await asyncio.sleep(1)
        return ours.recv(12)
    return b""


@pytest.mark.parametrize(("step", "is_cut"), [(0, True), (10, True), (listen.BODY_BYTES, False)])
def test_a_body_that_stalls_or_trickles_is_cut(step, is_cut):
    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        assert runner.run(send_slowly(step)) == (b"" if is_cut else b"HTTP/1.1 202")
