"""Handles a message. Each PDF and message inside it becomes an arrival of its own."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.storage.blobs import TooLarge
from viska_pipeline.fund.research.handlers import Library, Minted, conclude, stated_time
from viska_pipeline.fund.research.mail import store
from viska_pipeline.fund.research.mail.letter import Letter, read_letter
from viska_pipeline.fund.research.mail.mbox import is_mbox, split_mbox
from viska_pipeline.fund.research.mail.sender import Sender
from viska_pipeline.fund.research.mail.text import Text, mint_text, read_text
from viska_pipeline.fund.research.sources import MAIL_WORKFLOW, MAX_MESSAGE_BYTES

MAX_FORWARDS = 10
"""Mail: depth of attached messages."""
_OUTCOMES = {"duplicate": "repeats", "skipped": "skipped"}


@dataclass(frozen=True)
class _Part:
    kind: str
    label: str
    content: bytes
    counted_as: str
    meta: dict[str, Any] = field(default_factory=dict)
    way: str = ""
    """How it came. The same bytes that come another way are another arrival."""


def handle_email(library: Library, arrival: Arrival) -> Apply:
    assert arrival.blob and arrival.path
    if arrival.meta.get("skipped_before") and not arrival.path.exists():
        return lambda tx: Outcome({"not_a_post": 1}, 1, "skipped", "its bytes were not kept")
    if is_mbox(arrival.path):
        numbered = enumerate(split_mbox(arrival.path), start=1)
        parts = (_Part("email", f"message {n}", each, "posts") for n, each in numbered)
        return _handle_each(library, arrival, parts)
    if arrival.path.exists() and arrival.path.stat().st_size > MAX_MESSAGE_BYTES:
        raise TooLarge(MAX_MESSAGE_BYTES)
    if arrival.meta.get("forwards", 0) > MAX_FORWARDS:
        raise Refused(f"it is attached more than {MAX_FORWARDS} messages deep")
    content = library.read(arrival.blob)
    letter = read_letter(content)
    if arrival.meta.get("has_failed"):
        letter = replace(letter, has_failed=True)
    if (letter.pdfs or letter.messages) and not arrival.meta.get("text_only"):
        return _handle_each(library, arrival, _list_parts(library, arrival, letter, content))
    return _handle_text(library, arrival, letter)


def _list_parts(
    library: Library, arrival: Arrival, letter: Letter, content: bytes
) -> Iterator[_Part]:
    # Text that cannot be read is refused as a part of its own, and holds back no PDF.
    author, has_text = letter.sender, True
    with contextlib.suppress(Refused):
        text = read_text(letter)
        author, has_text = text.author, text.says_something or bool(letter.others)
    within = {"within": arrival.meta.get("within", arrival.blob)}
    for pdf, name in letter.pdfs.items():
        meta = {
            **within,
            "path": name,
            "modified_at": letter.sent_at or stated_time(arrival),
            "sender": _vouch(library, letter, author),
        }
        yield _Part("pdf", name, pdf, "pdfs", meta, "mailed")
    # Whatever an attached message says of itself, it is as good as whoever delivered it.
    carrier = arrival.meta.get("carrier", letter.sender.address)
    inner = within | {
        "carrier": carrier,
        "has_failed": letter.has_failed,
        "forwards": arrival.meta.get("forwards", 0) + 1,
    }
    way = f"{'forged as' if letter.has_failed else 'from'} {carrier}"
    for number, message in enumerate(letter.messages, start=1):
        yield _Part("email", f"message {number}", message, "posts", inner, way)
    if has_text:
        own = {name: arrival.meta[name] for name in inner if name in arrival.meta}
        meta = own | {"text_only": True}
        yield _Part("email", "its text", content, "posts", meta, f"text of {arrival.id}")


def _vouch(library: Library, letter: Letter, author: Sender) -> dict[str, Any] | None:
    """The sender, if it says anything of who published an attachment. A colleague does not."""
    if letter.has_failed or not author.address:
        return None
    author = library.db.call(store.find_named, author) or author
    # A desk that writes to a hidden list puts its own address in To.
    readers = {*letter.recipients - {author.address}, library.own_address}
    is_colleague = any(map(author.works_with, readers))
    return asdict(author) if author.publisher or (author.domain and not is_colleague) else None


def _handle_text(library: Library, arrival: Arrival, letter: Letter) -> Apply:
    assert arrival.blob
    blob, stored_at = arrival.blob, stated_time(arrival) or arrival.received_at
    post = None if letter.messages else library.mint_mail(blob, stored_at)
    read = post if isinstance(post, Minted) else read_text(letter)
    carrier = Sender(arrival.meta.get("carrier", letter.sender.address))

    def judge(tx: Tx, text: Text) -> Minted | Outcome:
        store.hold_senders(tx)
        author = _find_author(tx, library, carrier, text.author)
        why = _find_objection(letter, text)
        if author and not why:
            return Minted(mint_text(letter, text, author, stored_at, library.brokers), blob)
        reason = post if why == "notice" and isinstance(post, str) else None
        return _skip(letter, text, carrier, why or "unnamed", reason, stored_at)

    def apply(tx: Tx) -> Outcome:
        outcome = judge(tx, read) if isinstance(read, Text) else read
        if isinstance(outcome, Minted):
            outcome = conclude(library.load(tx, outcome, inbox_id=arrival.id))
        events.count(tx, MAIL_WORKFLOW, outcome.rows, library.clock())
        return outcome

    return apply


def _find_author(tx: Tx, library: Library, carrier: Sender, author: Sender) -> Sender | None:
    """Anyone can quote a named sender, so a forward counts only from one who is trusted too."""
    named = store.find_named(tx, author)
    if store.find_named(tx, carrier):
        return named or author
    return named if carrier.address and carrier.works_with(library.own_address) else None


def _find_objection(letter: Letter, text: Text) -> str | None:
    """Why the text is no research, whoever has been named."""
    if letter.has_failed:
        return "failed"
    if f".{text.author.host}".endswith(".substack.com"):
        return "notice"
    if text.says_something:
        return None
    if letter.others:
        return "unread"
    if text.has_links:
        return "portal"
    return None if text.markdown or text.title else "empty"


def _skip(
    letter: Letter, text: Text, carrier: Sender, why: str, reason: str | None, stored_at: datetime
) -> Outcome:
    reason = reason or store.WHY[why][1]
    answer = {
        "sender": carrier.address,
        "author": text.author.address,
        "subject": letter.subject[:200],
        "sent_at": letter.sent_at or stored_at,
        "why": why,
    }
    if why == "unnamed" and carrier.address:
        reason += f"; take it in under Fund, Mail (`viska mail take {carrier.address}`)"
    if letter.others:
        reason += f"; not read: {', '.join(letter.others[:5])}"
    return Outcome({"not_a_post": 1}, 1, "skipped", reason, answer)


def _handle_each(library: Library, arrival: Arrival, parts: Iterable[_Part]) -> Apply:
    """Each part has its own transaction and its own reason."""
    counts: Counter[str] = Counter()
    faults: list[str] = []
    skips: list[str] = []
    shared = {name: arrival.meta.get(name) for name in ("modified_at", "locator")}
    for number, part in enumerate(parts, start=1):
        blob = library.blobs.put(part.content)
        item = inbox.envelope(
            part.kind,
            library.clock(),
            blob=blob,
            event_id=f"{blob}:{part.way}" if part.way else None,
            name=f"{arrival.name}, {part.label}",
            meta=shared | part.meta | {"part_of": [arrival.id, number]},
        )
        with library.db.connection() as connection:
            earlier = inbox.receipt(connection, inbox.add(connection, item))
            query = "SELECT meta -> 'part_of' FROM inbox WHERE id = %s"
            # One that is done as this very part was this file's own, before a crash.
            is_own = value(connection, query, [earlier.id]) == [arrival.id, number]
        receipt = library.inbox.process(earlier.id)
        status = "duplicate" if earlier.status == "done" and not is_own else receipt.status
        outcome = part.counted_as if status == "done" else _OUTCOMES.get(status, "refused")
        counts[outcome] += 1
        if outcome in ("refused", "skipped"):
            (faults if outcome == "refused" else skips).append(f"{part.label}: {receipt.reason}")
        arrival.progress(number, None)
    return lambda tx: _sum_up(counts, faults, skips)


def _sum_up(counts: Counter[str], faults: list[str], skips: list[str]) -> Outcome:
    total = counts.total()
    reason = "; ".join(faults[:5]) or None
    listed = "Fund, Mail lists what was not taken (`viska mail skipped`)"
    skipped = skips[0] if len(skips) == 1 else listed
    if counts["posts"] or counts["pdfs"]:
        return Outcome(counts, total, reason=reason or (skipped if skips else None))
    if faults:
        return Outcome(counts, total, "parked", reason)
    if counts["repeats"]:
        return Outcome(counts, total, "duplicate", "already_delivered: it holds nothing new")
    return Outcome(counts, total, "skipped", skipped)


def unpack(content: bytes, depth: int = 0) -> Iterator[bytes]:
    """Everything attached to a message, however deep, so that a lost file can be put back."""
    letter = read_letter(content)
    yield from (*letter.pdfs, *letter.messages)
    for message in letter.messages if depth < MAX_FORWARDS else ():
        yield from unpack(message, depth + 1)
