"""The routes that GoHighLevel calls. No answer holds a contact's details or a message's body."""

from collections.abc import Callable

from fastapi import Request
from fastapi.responses import JSONResponse

from viska_pipeline.adapters.highlevel_events import Payload, read_event, read_request
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform.llm import chat_model, llm
from viska_pipeline.core.database.db import Tx
from viska_pipeline.gateway.access import app_of, is_operator, is_sender, signed_router
from viska_pipeline.gateway.arrive import process_live
from viska_pipeline.gateway.highlevel import example, store_event
from viska_pipeline.realestate.outreach import receiving, touches
from viska_pipeline.realestate.outreach.crm import Medium
from viska_pipeline.realestate.outreach.receiving import Received
from viska_pipeline.realestate.outreach.services import REPLY_KINDS
from viska_pipeline.wiring.realestate.outreach.feature import has_crm, services

router = signed_router("outreach")

_DEADLINE_SECONDS = 8


def warm_up(app: App) -> None:
    """Loading the model's client takes seconds, which the first reply's deadline cannot spare."""
    if has_crm(app) and app.once(llm).configured:
        app.once(chat_model)


@router.post("/inbound-text", openapi_extra=example(contact_id="ID", message={"body": "Hello"}))
async def inbound_text(request: Request) -> JSONResponse:
    """A text, or any event of a marketplace app. It needs the token or the vendor's signature.

    A workflow sends `contact_id`, the words as `message.body` or `body`, and if it can `phone` and
    `messageId`. Its own keys may be under `customData`. A marketplace app's event carries
    `X-GHL-Signature` and must name your location. Calls, outbound messages, DND changes and email
    reports are taken here too.

    The answer is `{ok, id, status, reason}`. Viska sends any reply itself, so add no send step
    after it. A repeat is ignored, and an event that cannot be stored is answered 429, which the CRM
    retries.
    """
    return await _take_event(request, "sms")


@router.post("/couriernet", openapi_extra=example(contact_id="ID", message={"body": "Hello"}))
async def couriernet(request: Request) -> JSONResponse:
    """An email, a bounce, or any event of a marketplace app.

    The body and the answer are those of `/inbound-text`, with `email` and `subject`. A reply that
    names no channel is taken for an email.
    """
    return await _take_event(request, "email")


@router.post("/outbound", openapi_extra=example(contact_id="ID", niche="probate"))
async def outbound(request: Request) -> JSONResponse:
    """Start a contact's three texts.

    A number gets them once. `niche` picks a prompt or template of that name. Any reply or call ends
    them.
    """
    return await _take_request(request, touches.OUTBOUND)


@router.post(
    "/followup-generator", openapi_extra=example(contact_id="ID", track="A", channel="email")
)
async def followup_generator(request: Request) -> JSONResponse:
    """Write a follow-up, and send it through the outbox.

    `track` is A for somebody who has shown interest, or B for somebody quiet, and `channel` is sms
    or email. The same body within 70 minutes is a retry, unless it has a `request_id` of its own.
    """
    return await _take_request(request, touches.FOLLOWUP)


async def _take_event(request: Request, channel: Medium) -> JSONResponse:
    def receive(tx: Tx, payload: Payload, body: bytes) -> Received:
        # With no token, it was let in by the vendor's signature.
        confirmed = is_operator(request) or not is_sender(request)
        event = read_event(payload, channel)
        return receiving.receive(app_of(request).once(services), tx, event, body, confirmed)

    return await _take(request, REPLY_KINDS[channel], receive)


async def _take_request(request: Request, kind: str) -> JSONResponse:
    def receive(tx: Tx, payload: Payload, body: bytes) -> Received:
        return receiving.receive_request(
            tx, kind, read_request(payload), body, app_of(request).now()
        )

    return await _take(request, kind, receive)


async def _take(
    request: Request, route: str, receive: Callable[[Tx, Payload, bytes], Received]
) -> JSONResponse:
    received = await store_event(request, route, receive)
    answer = {"ok": True, "id": received.inbox_id, "status": received.status}
    if received.status != "stored" or not received.inbox_id:
        return JSONResponse(answer | {"reason": received.reason})
    receipt = await process_live(request, received.inbox_id, _DEADLINE_SECONDS)
    ok = receipt.status != "parked"
    status = next(iter(receipt.rows), receipt.status)
    answer |= {"ok": ok, "status": status, "reason": receipt.reason, **receipt.answer}
    return JSONResponse(answer, (202 if receipt.status == "pending" else 200) if ok else 422)
