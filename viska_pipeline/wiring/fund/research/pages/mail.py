"""Skipped mail by sender, and the senders that have been taken in."""

from typing import Annotated

from fastapi import Query, Request, Response

from viska_pipeline.console import wording
from viska_pipeline.console.access import page_router
from viska_pipeline.console.handling import handle
from viska_pipeline.console.page import PAGE_ROWS, Fields, Tab, Text, done, show
from viska_pipeline.fund.research.mail import store
from viska_pipeline.gateway.access import AppDep

TAB = Tab(78, "Fund", "Mail", "/fund/mail")
router = page_router()

# The rest are due all the same, and the next run handles them.
_HANDLED_AT_ONCE = 50


@router.get(TAB.path)
def mail(
    request: Request,
    app: AppDep,
    sender: Annotated[str | None, Query(max_length=400)] = None,
    skip: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    with app.db.connection() as tx:
        found = (
            store.count_skipped(tx, PAGE_ROWS + 1, skip)
            if sender is None
            else store.list_skipped(tx, sender, PAGE_ROWS + 1, skip)
        )
        named = store.list_named(tx)
    here = wording.link(TAB.path, sender=sender)
    return show(
        request,
        "mail",
        TAB,
        sender=sender,
        skipped=found[:PAGE_ROWS],
        named=named,
        say_reasons=store.say_reasons,
        first=here if skip else None,
        following=wording.link(here, skip=skip + PAGE_ROWS) if found[PAGE_ROWS:] else None,
    )


@router.post("/fund/mail/take")
def take(request: Request, app: AppDep, fields: Fields) -> Response:
    sender = store.parse_sender(fields.get("sender", ""))
    past = app.db.call(store.add_sender, sender, fields.get("publisher"), app.now())
    handle(request, past[:_HANDLED_AT_ONCE])
    notice = f"Mail from {sender} is taken in, with {wording.count(len(past), 'past message')}."
    return done(request, TAB.path, notice)


@router.post("/fund/mail/drop")
def drop(request: Request, app: AppDep, sender: Text) -> Response:
    app.db.call(store.remove_sender, sender)
    return done(request, TAB.path, f"From now on, only PDFs are taken from {sender}.")
