"""Every buyer as one record, read live from deeds, comments and the operator's own entries.

A key names a buyer in one source: `deed:NAME`, `said:PERSON` or `own:ID`. A row of `buyers` lists
the other keys that are the same buyer.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import NotFound
from viska_pipeline.realestate.buyers.deeds.rows import buyer_key
from viska_pipeline.realestate.contacts import verdicts
from viska_pipeline.realestate.permission import rules
from viska_pipeline.realestate.permission.gate import Verdict

_OWN = """select * from buyers where buyer_id = any(%s::bigint[]) or keys && %s::text[]"""
_DEEDS = """
    select 'deed:' || buyer_key as key, min(buyer) as name, count(distinct deed_id) as deeds,
        max(sale_date) as last_date, array_agg(distinct zip) as places,
        array_remove(array_agg(distinct handle), null) as handles
    from zip_buyers left join unnest(buyer_phones || buyer_emails) as handle on true
    where buyer_key = any(%s) group by buyer_key"""
_SAID = """
    select 'said:' || person_key as key, name, profile_url, phones || emails as handles, comments,
        case when interested_zips = '{}' then interested_counties else interested_zips end as places
    from commenter_verdicts join commenters using (post_id, person_key)
    where person_key = any(%s) and verdict = 'buyer' order by captured_at desc"""
_FOUND = {
    "own": """select 'own:' || buyer_id as key, 0 as part, buyer_id as weight from buyers
        where name is not null and {}""",
    "said": """select 'said:' || person_key as key, 1 as part, count(*) as weight
        from commenter_verdicts join commenters using (post_id, person_key)
        where verdict = 'buyer' and {} group by person_key""",
    "deed": """select 'deed:' || buyer_key as key, 2 as part, count(*) as weight from zip_buyers
        where buyer_key is not null and {} group by buyer_key""",
}
_NAMED = "strpos(lower(name), %(text)s) > 0"
# For each source: the test of a ZIP, of a name or a county, and the text of its phones and emails.
_TESTS = {
    "own": (
        "%(text)s = any(zips)",
        f"{_NAMED} or strpos(lower(concat(counties, notes)), %(text)s) > 0",
        "concat(phone, ' ', email)",
    ),
    "said": (
        "%(text)s = any(interested_zips)",
        f"{_NAMED} or strpos(lower(interested_counties::text), %(text)s) > 0",
        "(phones || emails)::text",
    ),
    "deed": (
        "zip = %(text)s",
        "strpos(buyer_key, %(key)s) > 0 or county = %(title)s",
        "(buyer_phones || buyer_emails)::text",
    ),
}
# What stops one of a buyer's phones or emails for this reason stops the rest.
_SHARED = {rule.reason for rule in (*rules.BARS, *rules.HOLDS) if rule.mark != "wrong_number"}


@dataclass
class Buyer:
    key: str
    keys: list[str]
    name: str = ""
    own: dict[str, Any] | None = None
    deeds: int = 0
    last_date: date | None = None
    places: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    profile_url: str | None = None
    handles: list[str] = field(default_factory=list)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    barred: str | None = None
    """Why they may not be contacted in any way."""

    @property
    def contact(self) -> str | None:
        """The best way to reach them that the verdict allows."""
        offered = (handle for handle, verdict in self.verdicts.items() if verdict.offered)
        return None if self.barred else next(offered, self.profile_url)


def keys_in(source: str, keys: Sequence[str]) -> list[str]:
    return [key.partition(":")[2] for key in keys if key.startswith(f"{source}:")]


def load(tx: Tx, keys: Sequence[str], now: datetime) -> dict[str, Buyer]:
    """By the keys asked for, in their order. Two keys can give the same buyer."""
    ids = [each for each in keys_in("own", keys) if re.fullmatch("[0-9]{1,18}", each)]
    by_key = {key: Buyer(key, [key]) for key in keys}
    for own in rows(tx, _OWN, [ids, list(keys)]):
        key = f"own:{own['buyer_id']}"
        buyer = Buyer(key, own["keys"], own["name"] or "", own)
        buyer.places = own["zips"] + own["counties"]
        buyer.handles = list(filter(None, (own["phone"], own["email"])))
        by_key |= dict.fromkeys([key, *own["keys"]], buyer)
    for source, query in (("said", _SAID), ("deed", _DEEDS)):
        for row in rows(tx, query, [keys_in(source, list(by_key))]):
            _absorb(by_key[row["key"]], row)
    found = {key: by_key[key] for key in keys if by_key[key].name}
    _judge(tx, list(found.values()), now)
    return found


def require(tx: Tx, key: str, now: datetime) -> Buyer:
    if buyer := load(tx, [key], now).get(key):
        return buyer
    raise NotFound("there is no such buyer")


def _absorb(buyer: Buyer, row: dict[str, Any]) -> None:
    buyer.name = buyer.name or row["name"]
    buyer.deeds += row.get("deeds", 0)
    buyer.last_date = max(filter(None, (buyer.last_date, row.get("last_date"))), default=None)
    buyer.profile_url = buyer.profile_url or row.get("profile_url")
    buyer.comments += row.get("comments", [])
    buyer.places = list(dict.fromkeys(buyer.places + row["places"]))
    buyer.handles = list(dict.fromkeys(buyer.handles + row["handles"]))


def _judge(tx: Tx, buyers: list[Buyer], now: datetime) -> None:
    handles = {handle for buyer in buyers for handle in buyer.handles}
    judged: dict[str, Verdict] = {}
    purposes: dict[rules.Purpose, bool] = {"dial": False, "email": True}
    for purpose, is_email in purposes.items():
        asked = [each for each in handles if ("@" in each) == is_email]
        answers = verdicts.ask_many(tx, purpose, now, [(None, each) for each in asked])
        judged.update(zip(asked, answers, strict=True))
    for buyer in buyers:
        buyer.verdicts = {handle: judged[handle] for handle in buyer.handles}
        if bar := next((v for v in buyer.verdicts.values() if v.reason in _SHARED), None):
            buyer.barred, buyer.verdicts = bar.reason, dict.fromkeys(buyer.handles, bar)


def distinct(buyers: dict[str, Buyer]) -> list[Buyer]:
    return list({buyer.key: buyer for buyer in buyers.values()}.values())


def search(tx: Tx, text: str, source: str, most: int, skip: int = 0) -> list[str]:
    """Keys: the operator's own, newest first, then commenters, then the busiest deed buyers."""
    text = " ".join(text.lower().split())
    is_number = re.fullmatch(r"[\d\s().+-]+", text)
    is_zip = re.fullmatch(r"\d{5}", text)
    text = re.sub(r"\D", "", text) or text if is_number else text
    parts = []
    for name, (in_zip, named, handles) in _TESTS.items():
        reached = f"strpos({handles}, %(text)s) > 0"
        test = in_zip if is_zip else reached if is_number or "@" in text else named
        if source in ("", name):
            parts.append(_FOUND[name].format(f"({test})" if text else "true"))
    # With no search, a buyer whom the operator has taken up is listed once, as their own.
    taken = "true" if text or source else "key not in (select unnest(keys) from buyers)"
    query = f"""select key from ({" union all ".join(parts)}) as found where {taken}
        order by part, weight desc, key collate "C" limit %(most)s offset %(skip)s"""
    title = text.removesuffix(" county").title()
    given = {"text": text, "key": buyer_key(text), "title": title, "most": most, "skip": skip}
    return [key for (key,) in tx.execute(query, given, prepare=False)]


def find_twins(tx: Tx, buyer: Buyer, now: datetime) -> list[Buyer]:
    """Others with the same name, phone or email. Only the operator says that they are one."""
    query = """
        select 'own:' || buyer_id from buyers where lower(name) in (lower(%(name)s), %(key)s)
            or phone = any(%(handles)s) or email = any(%(handles)s)
        union select 'said:' || person_key
        from commenter_verdicts join commenters using (post_id, person_key)
        where lower(name) = lower(%(name)s) or phones || emails && %(handles)s::text[]
        union select 'deed:' || buyer_key from zip_buyers where buyer_key = %(key)s
            or buyer_phones && %(handles)s::text[] or buyer_emails && %(handles)s::text[]
        limit 20"""
    given = {"name": buyer.name, "key": buyer_key(buyer.name), "handles": buyer.handles}
    keys = [key for (key,) in tx.execute(query, given, prepare=False) if key]
    found = distinct(load(tx, keys, now))
    return [each for each in found if each.key != buyer.key and not (each.own and buyer.own)]


def list_purchases(tx: Tx, buyer: Buyer, most: int) -> list[dict[str, Any]]:
    query = """select address, zip, sale_date, price_cents, beds, sqft from zip_buyers
        where buyer_key = any(%s) order by sale_date desc nulls last limit %s"""
    return rows(tx, query, [keys_in("deed", buyer.keys), most])


def list_deals(tx: Tx, buyer: Buyer) -> list[dict[str, Any]]:
    query = """select deal_id, address, shown_at, bid_cents, stage,
            b.buyer_id = s.buyer_id as is_theirs
        from deal_showings as s join deal_board as b using (deal_id) join leads using (lead_id)
        where s.buyer_id = %s order by shown_at desc limit 50"""
    return rows(tx, query, [buyer.own["buyer_id"]]) if buyer.own else []
