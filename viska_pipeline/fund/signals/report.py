"""A day's report in its three formats, and the few lines of it that go to a chat."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import jinja2
import orjson

from viska_pipeline.fund.signals import charts, wording
from viska_pipeline.fund.signals.day import Day
from viska_pipeline.fund.signals.wording import FLAG_LABELS, Wording, say_date

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~]|&(?=#?\w+;)|(?<=\w):(?=//)")
_SUMMARY_ITEMS = 5
FILES = ("report.md", "report.html", "report.json")


@dataclass(frozen=True)
class Report:
    verdict: str
    headline: str
    files: dict[str, str]


class _Address(str):
    """Viska's own link, which an escape would break."""


def _escape_markdown(value: object) -> str:
    if isinstance(value, _Address):
        return value
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(str(value).split()))


@cache
def _template(name: str) -> jinja2.Template:
    """Every value is escaped for the format, since titles and quotes come from outside."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=name.endswith("html"),
        finalize=_escape_markdown if name.endswith("md") else None,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(f"{name}.jinja", globals={"say": wording, "address": _Address})


def _write_json(day: Day, words: Wording) -> str:
    book = day.inputs.book
    document = {
        "batch_date": day.date,
        "verdict": words.verdict,
        "headline": words.headline,
        "notes": words.notes,
        "policy": day.inputs.policy,
        "book": book and {"date": book.book_date, "currency": book.currency, "nav": book.nav},
        "manifest": [
            {
                "parcel_id": parcel.parcel_id,
                "title": parcel.title,
                "source": parcel.source,
                "tier": parcel.tier,
                "dated": parcel.dated,
                "resent_of": day.resent.get(parcel.parcel_id),
            }
            for parcel in day.batch
        ],
        "no_call_read": words.unread,
        "flags": day.flags,
        "exposures": day.exposures,
        "calls": day.calls,
        "views": day.views,
        "mentions": day.mentions,
        "themes": day.themes,
        "graph": day.graph,
    }
    return orjson.dumps(document, default=str, option=orjson.OPT_APPEND_NEWLINE).decode()


def render(day: Day) -> Report:
    words = Wording(day)
    parts = {
        "words": words,
        "day": day,
        "items": words.items,
        "unread": words.unread,
        "calls": words.calls,
        "themes": words.themes,
    }
    drawings = {
        "bars": charts.lay_bars(day.exposures[: wording.ROWS_SHOWN]),
        "drawing": charts.lay_graph(day),
    }
    files = {
        "report.md": _template("report.md").render(parts),
        "report.html": _template("report.html").render(parts | drawings),
        "report.json": _write_json(day, words),
    }
    return Report(words.verdict, words.headline, files)


def summarise(days: Sequence[Day]) -> str:
    """One message for a run: the flags that its days raised and that still stand on the last."""
    first, last = days[0], days[-1]
    words = Wording(last)
    lines = [words.title, words.headline]
    if first is not last:
        reports = wording.count(sum(len(day.fresh) for day in days), "new report")
        lines = [f"Signals for {say_date(first.date)} to {say_date(last.date)}", f"{reports}."]
    new = {flag.symbol for day in days for flag in day.flags if flag.new}
    items = [item for item in words.items if item.symbol in new]
    for item in items[:_SUMMARY_ITEMS]:
        labels = ", ".join(FLAG_LABELS[kind].lower() for kind in item.kinds)
        position = f" ({item.position})" if "not_held" not in item.kinds and item.position else ""
        first_view = next((f" {one.source}: {one.view}." for one in item.citations if one.view), "")
        lines.append(f"• {item.symbol}{position}: {labels}.{first_view}")
    if len(items) > _SUMMARY_ITEMS:
        lines.append(f"…and {len(items) - _SUMMARY_ITEMS} more in the report.")
    unread = [one for day in days if day.unread for one in Wording(day).unread]
    for one in unread[:_SUMMARY_ITEMS]:
        position = f" ({one.position})" if one.position else ""
        lines.append(f"• {one.symbol}{position}: no call read. {one.source}: {one.link}")
    if rest := [one.symbol for one in unread[_SUMMARY_ITEMS:]]:
        notes = wording.count(len(rest), "more note")
        lines.append(
            f"…and no call read in {notes}, on {wording.say_list([*dict.fromkeys(rest)])}."
        )
    if uncovered := [flag.symbol for flag in last.flags if flag.kind == "uncovered"]:
        lines.append(f"{FLAG_LABELS['uncovered']}: {', '.join(uncovered)}.")
    return "\n".join([*lines, *words.notes])
