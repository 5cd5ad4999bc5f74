"""Writes a message that nobody asked for: by the language model if it can, else from a template."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import ViskaError, Waiting
from viska_pipeline.core.vendors.llm import Prompt
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.outreach import history
from viska_pipeline.realestate.outreach.rules import drafts
from viska_pipeline.realestate.outreach.sending import Draft
from viska_pipeline.realestate.outreach.services import Services

LLM_TIMEOUT_SECONDS = 20
_TRIES = 2
_Task = dict[str, Any]


class Written(BaseModel):
    subject: str
    body: str


@dataclass(frozen=True)
class Brief:
    """What a writer may know. It holds no phone number, email address or figure about the house."""

    sender: str
    first_name: str | None
    address: str | None
    niches: list[str]
    stage: str
    lines: list[history.Line]
    written: list[str]

    def for_model(self) -> dict[str, Any]:
        names = ("sender", "first_name", "address", "niches", "stage")
        past = [
            {"channel": line.channel, "by": line.author, "text": line.body[:2000]}
            for line in self.lines
        ]
        return {name: getattr(self, name) for name in names} | {"history": past}

    def find_fault(self, text: str, channel: str) -> str | None:
        street = self.address and " ".join(self.address.split()[:2])
        return drafts.find_fault(text, channel, (self.address, street, self.sender))


def prepare(services: Services, tx: Tx, contact: Contact, niche: str | None = None) -> Brief:
    leads = people.find_leads(tx, contact)
    lists = [niche, *(name for lead in leads for name in lead["lists"])]
    slugs = (re.sub(r"[\W_]+", "_", name.lower()).strip("_") for name in lists if name)
    # Whoever fills in a web form chooses this name, so only a plain word of it is used.
    name = re.match(r"[^\W\d_][^\W\d_'’-]{0,20}(?:['’-][^\W\d_]{1,20})?", contact.first_name or "")
    return Brief(
        services.settings.sender_name or "",
        name and (name[0].title() if name[0].isupper() or name[0].islower() else name[0]),
        leads[0]["address"] if leads else None,
        list(dict.fromkeys(slugs)),
        history.find_stage(tx, contact.contact_id),
        history.read(tx, contact.contact_id),
        history.list_written(tx, contact.contact_id),
    )


def find_variant(services: Services, name: str, brief: Brief) -> str | None:
    """The first of the contact's niches that has a file of its own."""
    return next((niche for niche in brief.niches if services.prompts.find(f"{name}.{niche}")), None)


def compose(
    services: Services, brief: Brief, channel: str, prompt: Prompt, task: _Task, template: str
) -> Draft | None:
    """None when nothing can be said that has not been said already."""
    if missing := services.settings.find_missing(channel):
        raise Waiting(f"set {missing}")
    if services.llm().configured:
        try:
            return _ask(services, brief, channel, prompt, task)
        except ViskaError as fault:
            services.report(prompt.payer.workflow, "draft", fault)
    fields = {
        "first_name": brief.first_name or "there",
        "address": brief.address or "your property",
        "sender": brief.sender,
    }
    file = services.prompts.read(template, find_variant(services, template, brief))
    for body in drafts.fill_templates(file, fields):
        if not drafts.is_near_repeat(body, brief.written):
            return Draft(body, _subject(channel, "", brief))
    return None


def _ask(services: Services, brief: Brief, channel: str, prompt: Prompt, task: _Task) -> Draft:
    rejected: list[dict[str, str]] = []
    variant = find_variant(services, prompt.name, brief)
    for _ in range(_TRIES):
        data = {**brief.for_model(), **task, "channel": channel, "rejected": rejected}
        written = services.llm().ask(
            prompt, data, Written, variant=variant, timeout_seconds=LLM_TIMEOUT_SECONDS
        )
        body, subject = written.body.strip(), _subject(channel, written.subject, brief)
        fault = brief.find_fault(body, channel) or (subject and brief.find_fault(subject, "sms"))
        if not fault and not drafts.is_near_repeat(body, brief.written):
            return Draft(body, subject)
        fault = fault or "nearly repeats an earlier message"
        rejected.append({"draft": body, "because it": fault})
    raise ViskaError(f"the model's draft {fault}, so a template was used")


def _subject(channel: str, given: str, brief: Brief) -> str:
    fallback = f"About {brief.address or 'your property'}"
    return " ".join(given.split())[:150] or fallback if channel == "email" else ""
