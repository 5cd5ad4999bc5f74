"""One day's evidence, worked out leg by leg from its inputs and nothing else."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import cached_property

from viska_pipeline.fund.signals import changes, graph, join, standing
from viska_pipeline.fund.signals.identity import Identities, identify
from viska_pipeline.fund.signals.model import (
    Holding,
    Inference,
    Inputs,
    Instrument,
    Parcel,
    Said,
    Signal,
    Tally,
    View,
)
from viska_pipeline.fund.signals.reader import Reader, Reading

# Volume is judged only against this many earlier days with research, and only past this ratio.
_USUAL_DAYS = 5
_UNUSUAL_RATIO = 4


class Day:
    def __init__(
        self,
        inputs: Inputs,
        identities: Identities,
        reader: Reader,
        fetch_body: Callable[[str], str],
    ) -> None:
        self.inputs = inputs
        self.date = inputs.day
        self.instruments, self._held = identities
        self._reader, self.fetch_body = reader, fetch_body
        self.parcels = {parcel.parcel_id: parcel for parcel in inputs.parcels}
        self.batch = [parcel for parcel in inputs.parcels if parcel.batch_date == inputs.day]

    @cached_property
    def _readings(self) -> list[tuple[Parcel, Reading]]:
        return self._read_all(self.inputs.parcels)

    def _read_all(self, parcels: Sequence[Parcel]) -> list[tuple[Parcel, Reading]]:
        return [(one, standing.correct(one, self._read(one), self.fetch_body)) for one in parcels]

    def _read(self, parcel: Parcel) -> Reading:
        return self._reader.read(parcel, self.instruments)

    def find_call(self, parcel: Parcel, said: Said) -> standing.StandingCall | None:
        return standing.find_call(parcel, self._read(parcel), said)

    @cached_property
    def resent(self) -> dict[str, str]:
        return graph.find_resent(self._readings)

    @cached_property
    def entries(self) -> list[graph.Entry]:
        """The parcels that count: the batch's, and earlier ones that are still recent."""
        return self._weigh(self._readings, self.date)

    def _weigh(self, readings: Sequence[tuple[Parcel, Reading]], day: date) -> list[graph.Entry]:
        policy = self.inputs.policy
        return [
            graph.Entry(parcel, reading, graph.weigh(parcel, day, policy))
            for parcel, reading in readings
            if parcel.parcel_id not in self.resent
            and parcel.batch_date <= day
            and (parcel.batch_date == day or (day - parcel.dated).days < policy.window_days)
        ]

    @cached_property
    def fresh(self) -> list[graph.Entry]:
        """The batch, less what was only sent again."""
        return [entry for entry in self.entries if entry.parcel.batch_date == self.date]

    @property
    def mentions(self) -> list[Tally]:
        return [mention for entry in self.fresh for mention in entry.reading.mentions]

    @property
    def views(self) -> list[View]:
        return [view for entry in self.fresh for view in entry.reading.views]

    @cached_property
    def calls(self) -> list[standing.StandingCall]:
        return [call for parcel, *_ in self.fresh if (call := self.find_call(parcel, parcel.said))]

    @property
    def holdings(self) -> list[tuple[Holding, Instrument]]:
        book = self.inputs.book
        return list(zip(book.holdings if book else (), self._held, strict=True))

    @cached_property
    def ranks(self) -> dict[str, int]:
        """The holdings, largest first. With no book, the watched names count as holdings."""
        watched = sorted(one.symbol for one in self.instruments)
        held = [one.symbol for one in self.exposures] if self.inputs.book else watched
        return {symbol: at for at, symbol in enumerate(held)}

    @cached_property
    def unread(self) -> list[standing.StandingCall]:
        """Notes on holdings with no call read."""
        changed = {(one.parcel.parcel_id, one.symbol) for one in self.changes}
        unread = (
            call
            for call in self.calls
            if call.status == "unread"
            and call.subject in self.ranks
            and (call.parcel_id, call.subject) not in changed
        )
        return sorted(unread, key=lambda call: self.ranks[call.subject])

    @cached_property
    def changes(self) -> list[changes.Change]:
        fresh = {entry.parcel.parcel_id for entry in self.fresh}
        symbols = {view.subject for view in self.views} & self.ranks.keys()
        found = changes.find_changes(self.entries, fresh, symbols, self.fetch_body)
        return sorted(found, key=lambda change: self.ranks[change.symbol])

    @property
    def inferred(self) -> list[Inference]:
        """A view that the parcel states, or that the manager gave it, outranks a model's."""
        stated = {(view.parcel_id, view.subject) for view in self.views if not view.reported}
        stated |= {(call.parcel_id, call.subject) for call in self.calls}
        return [one for one in self.inputs.inferred if (one.parcel_id, one.subject) not in stated]

    @property
    def themes(self) -> list[Tally]:
        return [theme for entry in self.fresh for theme in entry.reading.themes]

    @property
    def graph(self) -> graph.Graph:
        return graph.build(self.entries)

    @cached_property
    def _joined(self) -> tuple[list[join.Exposure], list[join.Flag]]:
        coverage, book = join.Coverage(self.entries), self.inputs.book
        exposures = join.measure(book, self._held, coverage) if book else None
        flags = join.raise_flags(self.date, self._stood(), exposures, coverage, self.inputs.policy)
        return exposures or [], flags

    def _stood(self) -> set[tuple[join.FlagKind, str]]:
        """The flags of the day before: those of its book, without this day's research."""
        inputs = self.inputs
        readings = self._read_all(inputs.lapsed) + self._readings
        coverage = join.Coverage(self._weigh(readings, self.date - timedelta(days=1)))
        book = inputs.earlier_book or inputs.book
        held = identify(book, inputs.watchlist).held
        exposures = join.measure(book, held, coverage) if book else None
        flags = join.raise_flags(self.date, set(), exposures, coverage, inputs.policy)
        return {(flag.kind, flag.symbol) for flag in flags}

    @property
    def exposures(self) -> list[join.Exposure]:
        return self._joined[0]

    @property
    def flags(self) -> list[join.Flag]:
        return self._joined[1]

    @property
    def signals(self) -> list[Signal]:
        """Everything that a report of this day may quote."""
        cited = (signal for flag in self.flags for signal in flag.evidence)
        earlier = (move.earlier for one in self.changes for move in one.moves if move.earlier)
        return [*self.mentions, *self.views, *self.themes, *cited, *earlier, *self.inferred]

    @property
    def volume_warning(self) -> str | None:
        """A batch far larger or smaller than the window's median day. An empty one is not odd."""
        earlier = Counter(
            one.batch_date for one in self.inputs.parcels if one.batch_date < self.date
        )
        if len(earlier) < _USUAL_DAYS or not self.batch:
            return None
        usual, count = sorted(earlier.values())[len(earlier) // 2], len(self.batch)
        if count > usual * _UNUSUAL_RATIO or (
            count * _UNUSUAL_RATIO < usual and self.date.weekday() < 5
        ):
            return f"Unusual volume: {count} in this batch, where {usual} is usual."
        return None


def open_days(inputs: Sequence[Inputs], fetch_body: Callable[[str], str]) -> list[Day]:
    """Days that share one reader. They must share one vocabulary too."""
    identities = [identify(one.book, one.watchlist) for one in inputs]
    instruments = [one.instruments for one in identities]
    reader = Reader(fetch_body, frozenset().union(*instruments), inputs[0].vocabulary)
    return [
        Day(one, known, reader, fetch_body) for one, known in zip(inputs, identities, strict=True)
    ]
