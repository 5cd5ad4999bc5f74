"""The one search: words of a name or address, a parcel, a lead id, or part of a phone or email."""

import re
from typing import Any

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.leads.history import find_leads
from viska_pipeline.realestate.leads.street_words import DIRECTIONS, SUFFIXES

MAX_CHARACTERS = 200
MOST_CONTACTS = 2000
"""How many holders the start of a phone or an email finds."""
_SHORTEST_PREFIX = 3
_PHONE = re.compile(r"[0-9\s().+-]+")
_EMAIL = re.compile(r"[a-z0-9._+@-]{3,}")

FOUND = "(s.words @@ %(words)s::tsquery or s.lead_id = any(%(exact)s::bigint[]))"
"""Of `lead_scores as s`, for `read_search`'s parameters."""

_STARTING = f"""select array(
    select lead_id from {{0}}s where {{1}} >= %(start)s and {{1}} < %(start)s || '~'
    order by {{1}} limit {MOST_CONTACTS})"""
# The index is probed once for each way in which a number can begin, up to its whole area code.
_WITHIN = f"""select array(
    select lead_id from generate_series(2, 999) as n, concat('+1', n, %(digits)s::text) as start,
    lateral (
        select lead_id from lead_phones where phone >= start and phone < start || '~' offset 0
    ) as found limit {MOST_CONTACTS})"""
_ENDING = """select array(
    select lead_id from (select lead_id from lead_scores where words @@ %s::tsquery offset 0) as s
    where exists (select from lead_phones where lead_id = s.lead_id and phone like %s offset 0))"""


def tag(kind: str, name: str) -> str:
    """A term for one of the tags that scoring puts among a lead's words."""
    return _quote(f"={kind}:{name[:200]}")


def read_search(tx: Tx, search: str) -> dict[str, Any]:
    """A lead is found if it has the `words`, or is among the `exact`."""
    if "\0" in search:
        raise Refused("a search cannot hold a NUL character")
    if len(search) > MAX_CHARACTERS:
        raise Refused(f"search for at most {MAX_CHARACTERS} characters")
    search = " ".join(search.split())
    exact = {*find_leads(tx, search), *_find_contacts(tx, search.lower())}
    return {"words": _write_query(tx, search), "exact": sorted(exact)}


def _quote(word: str) -> str:
    return "'" + word.replace("\\", "\\\\").replace("'", "''") + "'"


def _find_contacts(tx: Tx, search: str) -> list[int]:
    found: list[int] = []
    if _EMAIL.fullmatch(search):
        found += value(tx, _STARTING.format("lead_email", "email"), {"start": search})
    if _PHONE.fullmatch(search) and len(digits := re.sub("[^0-9]", "", search)) >= 4:
        found += value(tx, _ENDING, [tag("ends", digits[-4:]), f"%{digits}"])
        # Five bare digits are a ZIP or a house number.
        if len(digits) > 5 or not search.isdigit():
            start = {"start": f"+1{digits.removeprefix('1')}"}
            found += value(tx, _STARTING.format("lead_phone", "phone"), start)
            found += value(tx, _WITHIN, {"digits": digits})
    return found


def _write_query(tx: Tx, search: str) -> str | None:
    """Every word must be there, as typed or as an address shortens it. The last may be cut off."""
    words: list[str] = value(tx, "select search_words(%s)", [search])
    if not words:
        return None
    unfinished = len(words[-1]) >= _SHORTEST_PREFIX and not words[-1].isdigit()
    terms = list(map(_quote, words))
    terms[-1] += ":*" * unfinished
    for at, word in enumerate(words):
        if short := SUFFIXES.get(word.upper()) or DIRECTIONS.get(word.upper()):
            terms[at] = f"({terms[at]} | '{short.lower()}')"
    query = " & ".join(terms)
    parcel = re.sub("[^0-9a-z]", "", search.lower()).lstrip("0")
    return f"({query}) | '{parcel}'" if re.search("[0-9]", parcel) else query
