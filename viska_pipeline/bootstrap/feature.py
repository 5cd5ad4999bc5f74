"""What a feature offers the platform. Each feature module holds one `FEATURE`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Literal

from viska_pipeline.core.incoming.arrivals import Kind
from viska_pipeline.core.outgoing.courier import Channel
from viska_pipeline.core.settings import Section

if TYPE_CHECKING:
    from viska_pipeline.bootstrap.app import App


@dataclass(frozen=True)
class Finding:
    """A line of `viska doctor`. When something is missing, `detail` names the setting."""

    name: str
    state: Literal["ok", "missing", "broken"]
    detail: str

    @classmethod
    def of_setting(cls, name: str, given: object, setting: str, turns_on: str) -> "Finding":
        if given:
            return cls(name, "ok", turns_on)
        return cls(name, "missing", f"set {setting} to turn on {turns_on}")


@dataclass(frozen=True)
class Story:
    """An answer of `viska why`: one thing, and what happened to it in order."""

    title: str
    steps: Sequence[str]


@dataclass(frozen=True)
class Chore:
    """Upkeep that must go on while Dagster is down. The worker repeats it."""

    name: str
    every: timedelta
    do: Callable[[], object]


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Feature:
    sections: Sequence[type[Section]] = ()
    kinds: Callable[["App"], Iterable[Kind]] = _nothing
    channels: Callable[["App"], Iterable[Channel]] = _nothing
    doctor: Callable[["App"], Iterable[Finding]] = _nothing
    why: Callable[["App", str], Iterable[Story]] = _nothing
    chores: Callable[["App"], Iterable[Chore]] = _nothing
    due_days: Callable[["App"], Iterable[date]] = _nothing
    """The daily partitions that a run with no dates must cover, besides yesterday."""
    prune: Callable[["App"], int] = lambda _: 0
    """Each night: delete the stored files that it has outgrown, and give how many."""
    restored: Callable[["App"], Iterable[str]] = _nothing
    """Work that follows a restore. It gives lines for the operator."""
