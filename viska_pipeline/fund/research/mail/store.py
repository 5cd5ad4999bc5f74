"""The SQL for named senders, and for the mail that was skipped."""

import re
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, lock, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.fund.research.mail.sender import Sender, find_own_domain
from viska_pipeline.fund.research.parcel import slugify

WHY = {
    "unnamed": ("from a sender not named", "its sender is not named, so its text was not taken"),
    "portal": ("with only a link", "it only links to a portal, and links are never followed"),
    "failed": ("failed authentication", "it failed authentication, so its sender may be forged"),
    "unread": (
        "with other attachments",
        "it has no research in its text, and its attachments are not PDFs",
    ),
    "empty": ("empty", "it has no text"),
    "notice": ("from Substack, and no post", "it is a Substack notice, and not a post"),
}
"""Why a message was skipped, in short and in full, by the key that its receipt keeps."""

_SENDER = re.compile(r"([\w.+'-]{0,64}@)?([\w-]{1,63}(?:\.[\w-]{1,63}){1,8})")
_SKIPPED = "kind = 'email' AND status = 'skipped' AND answer ? 'sender'"
# An entry is an address, or `@` and a domain, which covers the domains below it too.
_COVERS = """({address} = {entry} OR starts_with({entry}, '@')
    AND right(replace({address}, '@', '.'), length({entry})) = replace({entry}, '@', '.'))"""

_BY_SENDER = f"""
SELECT *, EXISTS (
    SELECT FROM research_senders AS named
    WHERE {_COVERS.format(address="listed.sender", entry="named.sender")}
) AS is_named
FROM (
    SELECT sender, sum(messages)::int AS messages, jsonb_object_agg(why, messages) AS reasons,
        max(latest_at) AS latest_at, (array_agg(subject ORDER BY latest_at DESC))[1] AS subject
    FROM (
        SELECT answer ->> 'sender' AS sender, answer ->> 'why' AS why, count(*) AS messages,
            max((answer ->> 'sent_at')::timestamptz) AS latest_at,
            (array_agg(answer ->> 'subject' ORDER BY answer ->> 'sent_at' DESC))[1] AS subject
        FROM inbox WHERE {_SKIPPED} GROUP BY 1, 2
    ) AS each
    GROUP BY sender ORDER BY latest_at DESC, sender LIMIT %s OFFSET %s
) AS listed ORDER BY latest_at DESC, sender
"""


def say_reasons(reasons: dict[str, int]) -> str:
    return "; ".join(f"{count:,} {WHY[why][0]}" for why, count in reasons.items())


def parse_sender(typed: str) -> str:
    """An address, also as `Name <address>`, or a whole domain."""
    text = typed.strip().lower().rpartition("<")[2].removesuffix(">").removeprefix("mailto:")
    if not (found := _SENDER.fullmatch(text)):
        raise Refused("give a sender as an address or a domain, such as desk@fenwick.example")
    return found[0] if found[1] else f"@{found[2]}"


def find_named(tx: Tx, sender: Sender) -> Sender | None:
    """The sender with what the manager calls its house, if the manager has named it."""
    covers = _COVERS.format(address="%(address)s::text", entry="sender")
    query = f"SELECT publisher FROM research_senders WHERE {covers} ORDER BY length(sender) DESC"
    found = tx.execute(query, {"address": sender.address}).fetchone()
    return Sender(sender.address, sender.name, found[0]) if found else None


def hold_senders(tx: Tx) -> None:
    """So that no message is skipped just after its sender's skipped mail was gathered."""
    lock(tx, "research:senders")


def add_sender(tx: Tx, typed: str, publisher: str | None, now: datetime) -> list[int]:
    """Name a sender, and make its skipped mail due again. Gives those arrivals."""
    sender, publisher = parse_sender(typed), " ".join((publisher or "").split()) or None
    if sender.startswith("@") and not find_own_domain(sender[1:]):
        raise Refused(f"many senders share {sender[1:]}: name one address there instead")
    if publisher and not (slugify(publisher) and len(publisher) <= 60):
        raise Refused("a publisher's name needs a Latin letter, and at most 60 characters")
    query = f"""SELECT id FROM inbox WHERE {_SKIPPED} AND answer ->> 'why' = 'unnamed' AND (
        {_COVERS.format(address="answer ->> 'sender'", entry="%(sender)s::text")}
        OR {_COVERS.format(address="answer ->> 'author'", entry="%(sender)s::text")}
    ) ORDER BY id"""
    with tx.transaction():
        hold_senders(tx)
        tx.execute(
            "INSERT INTO research_senders AS old VALUES (%s, %s, %s) ON CONFLICT (sender)"
            " DO UPDATE SET publisher = coalesce(excluded.publisher, old.publisher)",
            [sender, publisher, now],
        )
        skipped = [each for (each,) in tx.execute(query, {"sender": sender})]
        inbox.revive(tx, skipped, now)
    return skipped


def remove_sender(tx: Tx, typed: str) -> None:
    sender = parse_sender(typed)
    if not tx.execute("DELETE FROM research_senders WHERE sender = %s", [sender]).rowcount:
        raise Refused(f"{sender} is not a named sender")


def list_named(tx: Tx) -> list[dict[str, Any]]:
    return rows(tx, "SELECT sender, publisher, named_at FROM research_senders ORDER BY sender")


def count_skipped(tx: Tx, limit: int | None = None, offset: int = 0) -> list[dict[str, Any]]:
    """One row per sender, the latest first."""
    return rows(tx, _BY_SENDER, [limit, offset])


def list_skipped(
    tx: Tx, sender: str, limit: int | None = None, offset: int = 0
) -> list[dict[str, Any]]:
    query = f"""
        SELECT id, (answer ->> 'sent_at')::timestamptz AS sent_at, answer ->> 'subject' AS subject,
            reason
        FROM inbox WHERE {_SKIPPED}
            AND {_COVERS.format(address="answer ->> 'sender'", entry="%(sender)s::text")}
        ORDER BY sent_at DESC, id DESC LIMIT %(limit)s OFFSET %(offset)s
    """
    return rows(tx, query, {"sender": sender, "limit": limit, "offset": offset})
