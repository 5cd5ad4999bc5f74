"""Which export a table is, by its name, and what its columns mean, by their headers."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.core.parsing.tables import Table
from viska_pipeline.core.parsing.toml_files import read_toml
from viska_pipeline.realestate.filings.reading import index

Export = Literal["filings", "leads", "poisoned", "opt-outs", "statuses", "logbook", "history"]
KIND = "cutover"
MAPPING_FILE = "cutover.toml"
IGNORED = "extra"

# The first that fits wins, so `lead opt-outs` is opt-outs.
_NAMES: dict[Export, str] = {
    "logbook": "log ?book",
    "poisoned": "poison(ed)?|wrong ?numbers?",
    "opt-outs": "opt(ed)? ?outs?",
    "statuses": "status(es)?|smstatus|codex ?core",
    "history": "history|conversations?|nimbus|courier ?net|stage|messages|texts|emails|calls",
    "filings": "filings|lis ?pendens|processing",
    "leads": "leads|master|prep|discovery|disqualified",
}
_CHANNELS = {"sms": "nimbus|texts|sms", "email": "courier ?net|emails", "call": "stage|calls"}

_FIELDS = {
    "phone": "phone number, phone 1, primary phone, contact phone, mobile, cell, number",
    "email": "email address, email 1, contact email",
    "crm_id": "ghl contact id, contact id, ghl id",
    "first_name": "first",
    "last_name": "last",
    "address": "property address, street address, address 1, full address",
    "unit": "apt",
    "city": "property city",
    "zip": "zip code, property zip, postal code",
    "status": "outcome, result, import status, ghl status, action, intent, disposition",
    "good_to_process": "ok to process",
    "poisoned": "poison, is poisoned, wrong number, poisoned at",
    "opted_out": "opt out, is opted out, opted out at, dnc, dnd, do not contact, unsubscribed",
    "taken_over": "human takeover, takeover, taken over at, escalated",
    "imported": "imported at, import date, date imported, ghl imported, imported to ghl",
    "time": "occurred at, timestamp, sent at, received at, date added, date, created at",
    "direction": "message direction, in out",
    "channel": "message type, medium",
    "body": "message, text, message body, content, summary, call summary",
    "received": "inbound message, inbound text, incoming message, their message",
    "sent": "outbound message, outbound text, outgoing message, ai response, our message",
    "subject": "email subject",
    "message_id": "ghl message id, crm message id",
    "stage": "call stage",
}
# Each header's field and rank: of two columns for one field, the earlier spelling is the better.
HEADERS = {
    header_key(header): (name, rank)
    for name, headers in _FIELDS.items()
    for rank, header in enumerate([name, *headers.split(",")])
}


class Mappings(BaseModel):
    """`cutover.toml`: the zone of times that state none, and each export's own headers."""

    model_config = ConfigDict(extra="forbid")

    timezone: ZoneInfo = CHICAGO
    columns: dict[Export, dict[str, str]] = {}


def read_mappings(path: Path) -> Mappings:
    return read_toml(Mappings, path, path.name) if path.exists() else Mappings()


@dataclass(frozen=True)
class Sheet:
    export: Export
    label: str
    """The name that showed which export it is."""
    table: Table

    @property
    def channel(self) -> str | None:
        """Of a history's rows, when they do not say."""
        return next((name for name, said in _CHANNELS.items() if _says(self.label, said)), None)

    @property
    def is_disqualified(self) -> bool:
        return _says(self.label, "disqualified")

    @property
    def is_handoff(self) -> bool:
        """The old system imported from master alone, so only there does a blank mean "not yet"."""
        return not _says(self.label, "prep|discovery|disqualified")

    @property
    def fields(self) -> dict[str, list[int]]:
        """Each field's columns, best first. `Phone 2` is a phone too."""
        known = (
            (found, at)
            for at, key in enumerate(self.table.keys)
            if (found := HEADERS.get(key) or HEADERS.get(key.rstrip("0123456789")))
        )
        fields: dict[str, list[int]] = {}
        for (name, _), at in sorted(known):
            fields.setdefault(name, []).append(at)
        return fields

    def list_unread(self) -> list[str]:
        """The first few headers that hold something, and that no one has mapped."""
        read, table = {at for columns in self.fields.values() for at in columns}, self.table
        return [
            repr(header[:40])
            for at, header in enumerate(table.headers)
            if at not in read and header != IGNORED and any(r.cells[at] for r in table.sample)
        ][:15]


def _says(name: str, pattern: str) -> bool:
    words = " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    return re.search(rf"\b(?:{pattern})\b", words) is not None


class Exports:
    """Recognises tables. As a container, it holds every header of every export."""

    def __init__(self, mappings: Mappings, lead_headers: Container[str]) -> None:
        self._lead_headers = lead_headers
        self._renamed: dict[Export, Mapping[str, str]] = {}
        for export, columns in mappings.columns.items():
            self._renamed[export] = {header_key(header): to for header, to in columns.items()}
            for header, meaning in columns.items():
                if meaning != IGNORED and not self._understands(export, header_key(meaning)):
                    raise Refused(
                        f"{MAPPING_FILE} reads {header!r} of {export} as {meaning!r}, which is no"
                        f' field of that export; use "{IGNORED}" to pass a column over'
                    )

    def _understands(self, export: Export, key: str) -> bool:
        if export == "filings":
            return key in index.HEADERS
        return key in HEADERS or (export == "leads" and key in self._lead_headers)

    def __contains__(self, key: object) -> bool:
        known: list[Container[str]] = [HEADERS, index.HEADERS, *self._renamed.values()]
        return key in self._lead_headers or any(key in headers for headers in known)

    def recognise(self, table: Table, file_name: str, folder: str) -> Sheet | None:
        """A sheet that has a name of its own is known by that alone."""
        unnamed = re.fullmatch(r"(?i)(sheet ?\d*)?", table.sheet)
        # Google Sheets saves a tab as `Workbook - Tab.csv`.
        tab = file_name.rpartition(" - ")[2]
        for label in (tab, file_name, folder) if unnamed else (table.sheet,):
            for export, pattern in _NAMES.items():
                if _says(label, pattern):
                    renamed = self._renamed.get(export, {})
                    headers = list(map(renamed.get, table.keys, table.headers))
                    return Sheet(export, label, replace(table, headers=headers))
        return None
