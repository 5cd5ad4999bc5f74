"""What one row of a list of numbers, a logbook or a history says. No I/O."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Literal, NamedTuple

from dateutil import parser, tz

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import BadCell, read_date, read_flag, read_text, read_zip
from viska_pipeline.core.parsing.tables import Row
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.cutover.exports import IGNORED, MAPPING_FILE, Sheet
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones
from viska_pipeline.realestate.outreach.adopting import Past
from viska_pipeline.realestate.outreach.rules import email_text, stance, wording

MAX_BODY_CHARACTERS = 10_000

DISQUALIFIED = "disqualified in the old system"
NOT_CLEARED = "not cleared in the old system, by its Status or Good_To_Process"

_TICKS = re.compile("[✅✔✓☑]")
_RULED_OUT = re.compile(r"(?i)[❌✖✗🚫⛔]|\bdisqualified\b|(?<![a-z])dq\b")
_NOT_AN_IMPORT = re.compile(
    r"fail|error|skip|reject|block|invalid|pending|\bno match|\bnot? import|trace|\btps|enrich"
)
_SAID = r"(?<!\bnot )(?<!\bno )(?<!\bnon )\b(?:{})\b(?! (?:no|false|clear|clean|pass)\b)"
_OPTED_OUT = re.compile(_SAID.format(r"opt(?:ed)? ?out|dnc|dnd|stop(?:ped)?|unsubscribed?|do not"))
_WRONG = re.compile(_SAID.format(r"wrong|poison\w*"))
_DECLINED = re.compile(r"not interested|declined")
_UNDELIVERED = re.compile(r"fail|undeliver|bounce")
_INBOUND = re.compile(r"in|inbound|incoming|received?|reply")
_OUTBOUND = re.compile(r"out|outbound|outgoing|sent?|send")
_CHANNEL = re.compile(r"(sms|text)|(e ?mail)|(call|voice|phone)")
_STAGE = re.compile(r"^(replied|not interested|appointment|offer|(?:under )?contract|closed)\b")
_CLOCK = re.compile(r"\d\d?:\d\d.*")
_SERIAL_TIME = re.compile(r"\d{5}[.,](\d+)")
_ZONES = {
    f"{letter}{season}T": tz.gettz(f"America/{city}")
    for letter, city in (("E", "New_York"), ("C", "Chicago"), ("M", "Denver"), ("P", "Los_Angeles"))
    for season in ("S", "D", "")
}

Fact = Literal["imported", "texted", "taken_over", "opt_out", "wrong_number", "stranger_opt_out"]


class Mark(NamedTuple):
    """A row of `cutover_marks`."""

    mark: Fact
    contact: str | None
    street_key: str | None = None
    zip: str | None = None


@dataclass(slots=True)
class Reading:
    """A row with a `fault` still gives the marks that could be read: a STOP needs no date."""

    marks: list[Mark] = field(default_factory=list)
    past: list[Past] = field(default_factory=list)
    fault: str | None = None
    doubts: list[tuple[Identity, str]] = field(default_factory=list)
    """Words that may be a refusal, and who said them."""


def read_moment(cell: str, day_first: bool | None, zone: tzinfo) -> datetime | None:
    """A date alone is its noon. A time that states no zone is in `zone`."""
    if re.fullmatch(r"1\d{9}(\d{3})?", cell):
        return datetime.fromtimestamp(int(cell[:10]), zone)
    clock = _CLOCK.search(cell)
    try:
        if clock and cell[4:5] == "-" and cell[-1] in "Z0123456789":
            moment = datetime.fromisoformat(cell)
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    except ValueError:
        pass
    try:
        if not (day := read_date(cell, day_first)):
            return None
        if serial := _SERIAL_TIME.fullmatch(cell):
            seconds = round(float(f".{serial[1]}") * 86_400)
            return datetime.combine(day, time(), zone) + timedelta(seconds=seconds)
        noon = datetime.combine(day, time(12), zone)
        return parser.parse(clock[0], default=noon, tzinfos=_ZONES) if clock else noon
    except (BadCell, ValueError, OverflowError):
        raise BadCell("its time cannot be read; write it as YYYY-MM-DD HH:MM") from None


def is_set(cell: str) -> bool:
    """A flag's column may hold the day or the reason in place of a yes."""
    try:
        return bool(read_flag(cell))
    except BadCell:
        return True


def judge_lead(status: str | None, good: str | None, *, is_handoff: bool) -> str | None:
    """Why the old system would not have worked a lead. None stands for a column that is absent."""
    if _RULED_OUT.search(status or ""):
        return DISQUALIFIED
    if good and (_RULED_OUT.search(good) or (read_text(good) and not is_set(good))):
        return NOT_CLEARED
    unticked = status is not None and not _TICKS.search(status)
    blank = good is not None and not read_text(good)
    return NOT_CLEARED if is_handoff and (unticked or blank) else None


def is_ticked(cell: str) -> bool:
    return _TICKS.search(cell) is not None


def _read_bar(flag: str, cell: str) -> bool:
    """A bar is for good, so a word such as `clean` is not taken for a yes."""
    words = _words(cell)
    if _OPTED_OUT.match(words) or _WRONG.match(words):
        return True
    with suppress(BadCell):
        return bool(read_flag(cell))
    with suppress(BadCell):
        # Which day it was does not matter, so `02.03.2026` is no riddle.
        return bool(read_date(cell.replace(".", "/", 2) if "-" not in cell else cell))
    raise BadCell(f"its {flag} is not yes, no or a date")


@lru_cache(maxsize=4096)
def _words(cell: str) -> str:
    return " ".join(re.findall("[a-z]+", (read_text(cell[:200]) or "").lower()))


@lru_cache(maxsize=4096)
def _judge_reply(subject: str, body: str) -> tuple[bool, bool, bool, bool]:
    doubtful = stance.read(subject, body) == "doubtful"
    return (
        doubtful,
        not doubtful and wording.revokes(subject, body),
        not doubtful and wording.is_wrong_number(body),
        wording.is_auto_reply(subject, body),
    )


class RowReader:
    def __init__(self, sheet: Sheet, zone: tzinfo) -> None:
        self._export, self._channel, self._zone = sheet.export, sheet.channel, zone
        self._fields = sheet.fields
        self._day_first = {at: sheet.table.day_first(at) for at in self._fields.get("time", ())}
        if missing := next(self._list_missing(), None):
            raise Refused(
                f"it has no column for {missing}. Name one under [columns.{sheet.export}] in"
                f" {MAPPING_FILE}, and press Retry (`viska cutover preview`)"
            )

    def _list_missing(self) -> Iterator[str]:
        needs = [("phone", "email", *(["address"] if self._export == "logbook" else []))]
        if self._export == "statuses":
            needs.append(("status", "poisoned", "opted_out", "taken_over"))
        if self._export == "history":
            needs.append(("time",))
            if self._channel != "call":
                needs += [("body", "received", "sent"), ("direction", "received", "sent")]
            if not self._channel and self._fields.keys() >= {"phone", "email"}:
                needs.append(("channel",))
        return (" or ".join(names) for names in needs if self._fields.keys().isdisjoint(names))

    def read(self, row: Row) -> Reading:
        reading = Reading(fault=row.fault)
        if row.fault:
            return reading
        said = {
            name: " | ".join([row.cells[at] for at in columns])
            if name in ("phone", "email", "status") and len(columns) > 1
            else next(filter(None, (row.cells[at] for at in columns)), "")
            for name, columns in self._fields.items()
        }
        phones = read_phones(read_text(said.get("phone", "")) or "")
        emails = read_emails(said.get("email", ""))
        if not (phones or emails):
            # A list of one column may hold both.
            emails = read_emails(said.get("phone", ""))
        try:
            if self._export == "logbook":
                self._read_import(said, row, [*phones, *emails], reading)
            elif not (phones or emails):
                raise BadCell("it has no phone number or email address that can be read")
            elif self._export == "history":
                self._read_history(said, row, phones[:1], emails[:1], reading)
            else:
                self._read_flags(said, row, phones, emails, reading)
        except BadCell as fault:
            reading.fault = str(fault)
        return reading

    def _holds(self, row: Row, flag: str, unstated: bool = False) -> bool:
        """`unstated` is what the export's name says of each of its rows."""
        cells = [row.cells[at] for at in self._fields.get(flag, ())]
        if flag == "imported":
            return any(map(is_set, cells)) if cells else unstated
        if unstated and cells and not any(cells):
            raise BadCell(
                f"its {flag} is blank. If that means no, name the file `statuses`; if every row"
                f' counts, read that column as "{IGNORED}" in {MAPPING_FILE}'
            )
        return any(_read_bar(flag, cell) for cell in cells) if cells else unstated

    def _read_flags(
        self, said: dict[str, str], row: Row, phones: list[str], emails: list[str], to: Reading
    ) -> None:
        status = _words(said.get("status", ""))
        wrong = self._holds(row, "poisoned", self._export == "poisoned") or _WRONG.search(status)
        out = self._holds(row, "opted_out", self._export == "opt-outs") or _OPTED_OUT.search(status)
        if wrong:
            to.marks += [Mark("wrong_number", phone) for phone in phones[:1]]
        # The old system marks a wrong number DNC too, which says nothing of the owner.
        if out and not (wrong and self._export != "opt-outs"):
            to.marks += [Mark("opt_out", contact) for contact in (*phones, *emails)]
        if self._holds(row, "taken_over"):
            to.marks += [Mark("taken_over", contact) for contact in (phones or emails)[:1]]

    def _read_import(
        self, said: dict[str, str], row: Row, contacts: list[str], to: Reading
    ) -> None:
        """The logbook holds skip traces and failures too. Any doubt counts as an import."""
        failed = _NOT_AN_IMPORT.search(_words(said.get("status", "")))
        if not read_text(said.get("crm_id", "")) and (
            failed or not self._holds(row, "imported", True)
        ):
            return
        to.marks += [Mark("imported", contact) for contact in contacts]
        address = parse_address(
            said.get("address", "")[:500], said.get("unit") or None, said.get("city") or None
        )
        if address.key:
            try:
                zip_code = address.zip or read_zip(said.get("zip", ""))
            except BadCell:
                zip_code = None
            to.marks.append(Mark("imported", None, address.key, zip_code))
        if not to.marks:
            raise BadCell("it has no phone number, email address or street address to go by")

    def _read_history(
        self, said: dict[str, str], row: Row, phones: list[str], emails: list[str], to: Reading
    ) -> None:
        to.marks += [Mark("imported", contact) for contact in (*phones, *emails)]
        channel = self._read_channel(said, bool(phones))
        status, subject = _words(said.get("status", "")), said.get("subject", "")
        turns = [
            (name == "received", said[name]) for name in ("received", "sent") if said.get(name)
        ]
        if not turns:
            turns = [(self._is_inbound(said, channel), said.get("body", ""))]
        spoken = []
        for inbound, whole in turns:
            # An email quotes the one that it answers, and that one says how to opt out.
            own = email_text.read_reply(whole) if inbound and channel == "email" else whole
            body, author = own[:MAX_BODY_CHARACTERS], "contact" if inbound else "crm"
            if inbound and channel != "call":
                doubtful, out, wrong, automatic = _judge_reply(subject, body)
                author = "machine" if automatic and not out else author
                if doubtful and not automatic:
                    who = Identity(phone=next(iter(phones), None), email=next(iter(emails), None))
                    to.doubts.append((who, body))
                elif wrong and channel == "sms":
                    to.marks += [Mark("wrong_number", phone) for phone in phones]
                    to.marks += [Mark("stranger_opt_out", phone) for phone in phones if out]
                elif out:
                    to.marks += [Mark("opt_out", contact) for contact in (*phones, *emails)]
            elif channel == "sms":
                to.marks += [Mark("texted", phone) for phone in phones]
            spoken.append((author, body))
        column = next((at for at in self._fields["time"] if row.cells[at]), None)
        at = column is not None and read_moment(
            row.cells[column], self._day_first[column], self._zone
        )
        if not at:
            raise BadCell("it has no time")
        stage = _STAGE.match(_words(said.get("stage", "")) or status)
        to.past += [
            Past(
                row.line,
                read_text(said.get("crm_id", "")),
                next(iter(phones), None),
                next(iter(emails), None),
                said.get("first_name") or None,
                said.get("last_name") or None,
                channel,
                author,
                subject,
                body,
                at,
                read_text(said.get("message_id", "")) if len(spoken) == 1 else None,
                bool(_DECLINED.search(status)),
                author == "crm" and bool(_UNDELIVERED.search(status)),
                stage[0].removeprefix("under ").replace(" ", "_") if stage else None,
            )
            for author, body in spoken
        ]

    def _read_channel(self, said: dict[str, str], has_phone: bool) -> str:
        if found := _CHANNEL.search(_words(said.get("channel", ""))):
            return "sms" if found[1] else "email" if found[2] else "call"
        if read_text(said.get("channel", "")) and not self._channel:
            raise BadCell("its channel is none of sms, email and call")
        return self._channel or ("sms" if has_phone else "email")

    def _is_inbound(self, said: dict[str, str], channel: str) -> bool:
        direction = _words(said.get("direction", "")).partition(" ")[0]
        if _INBOUND.fullmatch(direction):
            return True
        if _OUTBOUND.fullmatch(direction) or (channel == "call" and not direction):
            return False
        raise BadCell("its direction is neither inbound nor outbound")
