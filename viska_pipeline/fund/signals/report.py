"""A day's report in its three formats, and the few lines of it that go to a chat."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import jinja2
import orjson

from viska_pipeline.fund.signals import charts, graph, quoting, wording
from viska_pipeline.fund.signals.day import Day
from viska_pipeline.fund.signals.morning import Line, Morning, News, link_holding
from viska_pipeline.fund.signals.standing import StandingCall
from viska_pipeline.fund.signals.wording import FLAG_LABELS, Wording, say_date

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~]|&(?=#?\w+;)|(?<=\w):(?=//)")
_SUMMARY_ITEMS, _SUMMARY_NOTES = 6, 3
_MANIFEST = ("parcel_id", "title", "source", "tier", "dated")
FILES = ("report.md", "report.html", "report.json")


@dataclass(frozen=True)
class Report:
    verdict: str
    headline: str
    files: dict[str, str]


class _Written(str):
    """Viska's own link, or what a macro has escaped already."""


def _escape_markdown(value: object) -> str:
    if isinstance(value, _Written):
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
    names = {"say": wording, "quoting": quoting, "page_of": link_holding, "written": _Written}
    return environment.get_template(f"{name}.jinja", globals=names)


def _describe_unread(words: Wording, call: StandingCall) -> dict[str, str]:
    """A note whose call was not read, with the page on which to put that right."""
    day, symbol = words.day, call.subject
    return {
        "symbol": symbol,
        "name": words.name(symbol),
        "position": words.position(symbol),
        "parcel_id": call.parcel_id,
        "source": wording.say_source(call.source),
        "title": day.parcels[call.parcel_id].title,
        "link": f"{day.inputs.console_url}/fund/parcels/{call.parcel_id}",
    }


def _write_json(day: Day, words: Wording, morning: Morning) -> str:
    book, cited = day.inputs.book, (one for item in words.items for one in item.citations)
    document = {
        "batch_date": day.date,
        "verdict": words.verdict,
        "headline": words.headline,
        "notes": words.notes,
        "policy": day.inputs.policy,
        "book": book and {"date": book.book_date, "currency": book.currency, "nav": book.nav},
        "manifest": [
            {name: getattr(parcel, name) for name in _MANIFEST}
            | {"resent_of": day.resent.get(parcel.parcel_id)}
            for parcel in day.batch
        ],
        "changes": morning.news,
        "book_lines": morning.book,
        "movement": day.inputs.movement,
        "digest": morning.digest,
        "inferred": day.inferred,
        "tables": {one.signal.signal_id: one.table for one in cited if one.table},
        "no_call_read": [_describe_unread(words, call) for call in day.unread],
        "flags": day.flags,
        "exposures": day.exposures,
        "calls": day.calls,
        "views": day.views,
        "mentions": day.mentions,
        "themes": day.themes,
        "graph": graph.build(day.entries),
    }
    return orjson.dumps(document, default=str, option=orjson.OPT_APPEND_NEWLINE).decode()


def render(day: Day) -> Report:
    words = Wording(day)
    morning = Morning(words)
    parts = {
        "words": words,
        "day": day,
        "morning": morning,
        "new": [item for item in words.items if item.new],
        "standing": [item for item in words.items if not item.new],
        "at": lambda path: _Written(day.inputs.console_url + path),
        "themes": words.themes,
        "bars": [*charts.lay_bars(day.exposures[: wording.ROWS_SHOWN])],
        "drawing": charts.lay_graph(day),
    }
    files = {
        "report.md": _template("report.md").render(parts),
        "report.html": _template("report.html").render(parts),
        "report.json": _write_json(day, words, morning),
    }
    return Report(words.verdict, words.headline, files)


def _say_line(line: Line, console_url: str) -> str:
    if line.is_unread:
        return f"{line.source}: no call read in {console_url}{line.phrases[-1].link}"
    return f"{line.source}: {', '.join(map(str, line.phrases))}."


def _say_news(news: Sequence[News], console_url: str) -> str:
    """One holding's, over the run's days."""
    lines = [line for one in news for line in one.lines]
    said = [_say_line(one, console_url) for one in lines[:_SUMMARY_NOTES]]
    if rest := lines[_SUMMARY_NOTES:]:
        said.append(f"And {wording.count(len(rest), 'more note')}.")
    position = f" ({news[-1].position})" if news[-1].position else ""
    return f"• {news[0].symbol}{position}: {' '.join(said)}"


def summarise(days: Sequence[Day]) -> str:
    """One message for a run: its days' changes, and their new flags that stand on the last."""
    first, last = days[0], days[-1]
    words = Wording(last)
    lines = [words.title, words.headline]
    if first is not last:
        reports = wording.count(sum(len(day.fresh) for day in days), "new report")
        lines = [f"Signals for {say_date(first.date)} to {say_date(last.date)}", f"{reports}."]
    news: dict[str, list[News]] = {}
    for day in days:
        for one in Morning(Wording(day)).news:
            news.setdefault(one.symbol, []).append(one)
    symbols = sorted(news, key=lambda symbol: last.ranks.get(symbol, len(last.ranks)))
    lines += (_say_news(news[one], last.inputs.console_url) for one in symbols[:_SUMMARY_ITEMS])
    if rest := symbols[_SUMMARY_ITEMS:]:
        lines.append(f"…and more on {wording.say_list(rest, 20)}.")
    new = {(flag.kind, flag.symbol) for day in days for flag in day.flags if flag.new}
    for kind, label in FLAG_LABELS.items():
        raised = [one.symbol for one in last.flags if one.kind == kind]
        if raised := [one for one in raised if (kind, one) in new]:
            lines.append(f"{label}: {wording.say_list(raised, 10)}.")
    if nav := Morning(words).book.get("NAV"):
        lines.append(f"NAV {nav[0]}.")
    link = f"{last.inputs.console_url}/fund/signals?day={last.date}"
    return "\n".join([*lines, *words.notes, link])
