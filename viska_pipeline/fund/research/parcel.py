"""A parcel: an OKF Markdown file whose frontmatter is one `key: JSON` line per field."""

import hashlib
import json
import re
import textwrap
import unicodedata
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any, Literal

SourceKind = Literal["broker", "substack"]
TIERS: dict[str, str] = {"broker": "conviction", "substack": "commentary"}

_FIGURE_LINK = re.compile(r"!\[[^\]\n]*\]\((figures/[^)\s]+)\)")
_LINK = re.compile(r"\[([^][]*)\]\([^()]*\)")
_SENTENCE = re.compile(r".{30,}?[.!?](?= [A-Z“\"]|$)")
_PAGE_MARK = re.compile(r"^<!-- page (\d+) -->$", re.MULTILINE)
# JSON leaves these raw, but a YAML reader refuses them or takes them for line ends.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Parcel:
    """The fields keep their order, so equal parcels have equal bytes."""

    fields: dict[str, Any]
    body: str

    @property
    def parcel_id(self) -> str:
        return str(self.fields["parcel_id"])

    @property
    def meta(self) -> dict[str, Any]:
        return dict(self.fields["source_meta"])

    @property
    def contract(self) -> str:
        return str(self.meta["extraction_contract"])

    @property
    def truncated(self) -> bool:
        return bool(self.meta.get("truncated"))

    @property
    def key(self) -> str:
        day = self.fields.get("published") or self.fields["report_date"]
        return make_key(self.fields["source_kind"], self.fields["source"], day, self.parcel_id)

    @property
    def frontmatter(self) -> str:
        lines = (f"{name}: {_as_json(value)}\n" for name, value in self.fields.items())
        return f"---\n{''.join(lines)}---\n"

    def to_bytes(self) -> bytes:
        return (self.frontmatter + self.body).encode()


def make_key(source_kind: str, source: str, day: date | str, parcel_id: str) -> str:
    """Where a parcel's file belongs. An export keeps the last part as its name."""
    return f"parcels/{source_kind}/{source}-{day}-{parcel_id.removeprefix('sha1:')}.md"


def _as_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return _UNSAFE_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def compose(
    *,
    parcel_id: str,
    title: str,
    description: str,
    resource: str,
    source: str,
    source_kind: SourceKind,
    origin: str,
    received_at: datetime,
    contract: str,
    body: str,
    published: date | None = None,
    author: str | None = None,
    media: list[dict[str, Any]] | None = None,
    meta: dict[str, Any] | None = None,
) -> Parcel:
    """Lay out the fields. `received_at` is the source's time, never the clock's."""
    received = received_at.astimezone(UTC)
    stamp = received.replace(microsecond=0).isoformat()
    entry = {"resource": resource, "title": title, "author": author, "last_modified": stamp}
    fields = {
        "type": "source-document",
        "title": title,
        "description": description,
        "resource": resource,
        "status": "stable",
        "generated": {"by": f"process:{contract}", "at": stamp},
        "sources": [_without_none(entry)],
        "parcel_id": parcel_id,
        "source": source,
        "source_kind": source_kind,
        "source_tier": TIERS[source_kind],
        "origin": origin,
        "report_date": received.date().isoformat(),
        "source_meta": _without_none({**(meta or {}), "extraction_contract": contract}),
        "published": published.isoformat() if published else None,
        "media": media or [],
    }
    return Parcel(_without_none(fields), body.strip() + "\n")


def _without_none(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def identify(content: bytes) -> str:
    """The id of a PDF's bytes, or of the text that names a post."""
    return "sha1:" + hashlib.sha1(content, usedforsecurity=False).hexdigest()[:20]


@lru_cache(maxsize=1024)
def slugify(name: str) -> str:
    """Lower-case ASCII words joined by hyphens; empty when the name has none."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:60].strip("-")


def describe(body: str) -> str:
    """The first sentence of prose in a Markdown body; empty when it has none."""
    for line in body[:20_000].split("\n"):
        text = re.sub(r"[*\\]|\[\^\w+\]", "", _LINK.sub(r"\1", line[:2000])).strip()
        if line[:1] not in "#|!<>- " and (sentence := _SENTENCE.match(text)):
            return textwrap.shorten(sentence[0], 300, placeholder="…")
    return ""


def split_body(body: str, limit: int) -> list[tuple[int, int]]:
    """Start and length of stretches that cover a body, cut between paragraphs where possible."""
    stretches, start = [], 0
    while len(body) - start > limit:
        cuts = (body.rfind(gap, start + limit // 2, start + limit) for gap in ("\n\n", "\n", " "))
        end = next((cut for cut in cuts if cut > start), start + limit)
        stretches.append((start, end - start))
        start = end
    return [*stretches, (start, len(body) - start)]


def find_figure_paths(body: str) -> list[str]:
    """The stored images that a body links to, as in `okf_figures.path`."""
    return list(dict.fromkeys(_FIGURE_LINK.findall(body)))


def mark_page(number: int) -> str:
    return f"<!-- page {number} -->"


def split_pages(body: str) -> dict[int, str]:
    return {number: body[start:end] for number, start, end in list_pages(body)}


def list_pages(body: str) -> list[tuple[int, int, int]]:
    """Each page's number, and where its text starts and ends in the body."""
    marks = list(_PAGE_MARK.finditer(body))
    ends = [*(mark.start() for mark in marks[1:]), len(body)]
    return [(int(mark[1]), mark.end(), end) for mark, end in zip(marks, ends, strict=False)]


def find_page(body: str, offset: int) -> int | None:
    """The PDF page on which a character of the body stands. A post has no pages."""
    marks = _PAGE_MARK.findall(body, 0, offset)
    return int(marks[-1]) if marks else None
