"""The operator's routes for the cap, the import, consent and opt-outs."""

import datetime as dt
from dataclasses import asdict

from pydantic import AwareDatetime, BaseModel, Field

from viska_pipeline.gateway.access import AppDep, operator_router
from viska_pipeline.realestate.contacts import consent, people
from viska_pipeline.realestate.leads.contacts import require_phone
from viska_pipeline.realestate.outreach import caps, importing
from viska_pipeline.wiring.realestate.outreach.feature import services

router = operator_router("outreach")


class CapBody(BaseModel):
    textable: int
    landline: int
    date: dt.date | None = Field(None, description="Today in Chicago, if absent.")


class ConsentBody(BaseModel):
    phone: str
    source: str = Field(description="Where it was given, such as a form's name.")
    given_at: AwareDatetime | None = None


class OptOutBody(BaseModel):
    contact: str = Field(description="A phone number or an email address.")
    source: str = Field("the operator", pattern=r"^[^\x00]{1,200}$")


class OptInBody(BaseModel):
    contacts: list[str] = Field(min_length=1, max_length=100, description="Phones and emails.")
    source: str = Field(description="Why, such as: they texted START on 9 March.")


@router.post("/import-cap")
def agree_cap(body: CapBody, app: AppDep) -> dict[str, object]:
    """Agree a day's cap. From 05:45 in Chicago, that releases the import."""
    with app.db.transaction() as tx:
        cap = caps.agree_cap(tx, body.textable, body.landline, "route", app.now(), body.date)
    return {"ok": True, "date": cap.cap_date, "textable": cap.textable, "landline": cap.landline}


@router.post("/calling_all_leads")
def calling_all_leads(app: AppDep) -> dict[str, object]:
    """Queue the leads that today's cap has room for. With no cap, `stale_cap` is true."""
    app.require_gates("import_runs")
    with app.db.transaction() as tx:
        return {"ok": True, **asdict(importing.run(app.once(services), tx, "route"))}


@router.post("/consent")
def record_consent(body: ConsentBody, app: AppDep) -> dict[str, object]:
    """Record consent to texts and calls. `suppressed` names a bar that it does not lift."""
    phone = require_phone(body.phone)
    standing = app.db.transact(consent.record_consent, phone, body.source, app.now(), body.given_at)
    return {"ok": True, "phone": phone, "suppressed": standing}


@router.post("/opt-out")
def opt_out(body: OptOutBody, app: AppDep) -> dict[str, object]:
    """Suppress a person on every channel."""
    with app.db.transaction() as tx:
        contact = people.identify(tx, people.read_handle(body.contact), app.now())
        consent.opt_out(tx, contact, body.source, app.now())
    return {"ok": True}


@router.post("/opt-in")
def opt_in(body: OptInBody, app: AppDep) -> dict[str, object]:
    """Lift an opt-out. `still_opted_out` lists the person's other phones and emails."""
    left = app.db.transact(consent.opt_in, body.contacts, body.source, app.now())
    return {"ok": True, "still_opted_out": left}
