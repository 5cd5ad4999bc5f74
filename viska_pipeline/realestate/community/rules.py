"""Reads a batch of comments, and judges one without a language model."""

import json
import re
import reprlib
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain

Verdict = Literal["tip", "lead", "rejected"]

MAX_COMMENTS = 5000
"""Community: comments in one request."""
MAX_TEXT_CHARS = 20_000
"""Community: characters of a comment."""
_MIN_WORDS = 3

_FIELDS = {
    "text": ("text", "comment", "content", "body"),
    "author": ("author", "name", "user"),
    "profile_url": ("profile_url",),
    "url": ("url", "post_url", "link"),
}
_PITCH = re.compile(
    r"\b(?:my (?:course|program|coaching|mentorship|webinar)|link in (?:my )?bio|promo code"
    r"|discount code|forex|crypto|sign up (?:here|now|today))\b"
)
_PARTNER = re.compile(
    r"\b(?:(?:let's|looking to|want to|open to|happy to|down to|who wants to|anyone want to)"
    r" (?:jv|partner|split)"
    r"|(?:looking for|need|seeking) (?:an? |some )?(?:\w+ )?(?:partners?|buyers?|deals?|dispo)"
    r"|(?:i|we)(?:'ve| have| got| also have) (?:got )?(?:an? |\d+ |some )?(?:\w+ )?"
    r"(?:buyers|deals?|(?:house|property|duplex|lot) under contract)"
    r"|(?:i|we)(?:'m|'re| am| are)? (?:buy|buying|fund|funding|lend|lending)"
    r" (?:in|houses|land|deals|cash|flips)"
    r"|send (?:me|us) (?:your )?deals)\b"
)
_DENIAL = re.compile(r"\b(?:not|never|no longer|don't|do not)(?: \w+)? $")
_ADVICE = re.compile(
    r"\b(?:tip|always|never|make sure|be sure|you (?:should|can|need)|try|avoid|don't|works?"
    r"|worked|learned|the (?:key|trick)|recommend|ask|check|before you)\b"
)
_TRADE = re.compile(
    r"\b(?:seller|buyer|title|contract|assign|earnest|lien|probate|foreclos|list|skip trac|comp"
    r"|arv|offer|clos(?:e|ing)|call|text|mail|tax|deed|escrow|repair|wholesal|heir|county|lead)"
)


@dataclass(frozen=True)
class Comment:
    text: str
    author: str | None = None
    profile_url: str | None = None
    url: str | None = None
    fault: str | None = None
    """Why it cannot be judged."""

    @property
    def key(self) -> str:
        words = (" ".join((each or "").casefold().split()) for each in (self.author, self.text))
        return sha256("\n".join(words).encode()).hexdigest()


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    judged_by: Literal["model", "rules"] = "rules"


def read_batch(content: bytes) -> list[Comment]:
    """`{comments: [...]}`, a bare list, or one comment."""
    try:
        # orjson would refuse the whole batch over one emoji that a scraper cut in half.
        body = json.loads(content)
    except (ValueError, RecursionError) as fault:
        raise Refused(f"not valid JSON: {fault}") from None
    if isinstance(body, dict):
        listed = next((body[name] for name in ("comments", "signals") if name in body), None)
        body = [body] if listed is None and body.keys() & set(_FIELDS["text"]) else listed
    if not isinstance(body, list):
        raise Refused('send {"comments": [{"author", "text", "profile_url", "url"}]}')
    if len(body) > MAX_COMMENTS:
        raise Refused(f"a batch holds at most {MAX_COMMENTS:,} comments")
    return list(map(_read_comment, body))


def _read_comment(item: Any) -> Comment:
    given = item if isinstance(item, dict) else {"text": item}
    found: dict[str, str] = {}
    for field, names in _FIELDS.items():
        texts = (given[name].strip() for name in names if isinstance(given.get(name), str))
        if text := next(filter(None, texts), None):
            found[field] = plain(text)
    if "text" not in found:
        return Comment(**found, text=reprlib.repr(item), fault="it has no text")
    too_long = len(found["text"]) > MAX_TEXT_CHARS
    return Comment(**found, fault=f"it is over {MAX_TEXT_CHARS:,} characters" if too_long else None)


def screen(comment: Comment) -> Judgement | None:
    """A rejection that needs no reading."""
    if comment.fault:
        return Judgement("rejected", comment.fault)
    if len(comment.text.split()) < _MIN_WORDS:
        return Judgement("rejected", "it is too short to say anything")
    return None


def judge(comment: Comment) -> Judgement:
    words = " ".join(comment.text.casefold().replace("’", "'").split())
    if pitch := _PITCH.search(words):
        return Judgement("rejected", f'an advert: "{pitch[0]}"')
    for offer in _PARTNER.finditer(words):
        if not _DENIAL.search(words, max(offer.start() - 40, 0), offer.start()):
            return Judgement("lead", f'open to a deal: "{offer[0]}"')
    statements = " ".join(part for part in re.split(r"(?<=[.!?]) ", words) if part[-1] != "?")
    if len(statements.split()) >= 8 and _ADVICE.search(statements) and _TRADE.search(statements):
        return Judgement("tip", "advice about the trade")
    return Judgement("rejected", "neither advice nor an offer to work together")


def require_author(comment: Comment, judgement: Judgement) -> Judgement:
    if judgement.verdict == "lead" and not (comment.author or comment.profile_url):
        return Judgement("rejected", "a lead, but it names nobody to contact", judgement.judged_by)
    return judgement
