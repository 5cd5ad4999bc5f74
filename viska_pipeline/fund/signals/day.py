"""One day's evidence, worked out leg by leg from its inputs and nothing else."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import cached_property
from statistics import median_high

from viska_pipeline.fund.signals import changes, graph, join, model, standing
from viska_pipeline.fund.signals.identity import identify
from viska_pipeline.fund.signals.model import Inputs, Instrument, Parcel, Reading, Signal, Tally

# Volume is judged only against this many earlier days with research, and only past this ratio.
_USUAL_DAYS = 5
_UNUSUAL_RATIO = 4

Read = Callable[[Parcel, frozenset[Instrument]], Reading]


class Day:
    def __init__(self, inputs: Inputs, read: Read, fetch_body: Callable[[str], str]) -> None:
        self.inputs, self.date, self.fetch_body = inputs, inputs.day, fetch_body
        self.instruments, self._held = identify(inputs.book, inputs.watchlist)
        self._read: Callable[[Parcel], Reading] = lambda parcel: read(parcel, self.instruments)
        self.parcels = {parcel.parcel_id: parcel for parcel in inputs.parcels}
        self.batch = [parcel for parcel in inputs.parcels if parcel.batch_date == inputs.day]

    @cached_property
    def _readings(self) -> list[tuple[Parcel, Reading]]:
        return self._read_all(self.inputs.parcels)

    def _read_all(self, parcels: Sequence[Parcel]) -> list[tuple[Parcel, Reading]]:
        return [(one, standing.correct(one, self._read(one), self.fetch_body)) for one in parcels]

    def find_call(self, parcel: Parcel, said: model.Said) -> standing.StandingCall | None:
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
    def views(self) -> list[model.View]:
        return [view for entry in self.fresh for view in entry.reading.views]

    @cached_property
    def calls(self) -> list[standing.StandingCall]:
        return [call for parcel, *_ in self.fresh if (call := self.find_call(parcel, parcel.said))]

    @property
    def holdings(self) -> list[tuple[model.Holding, Instrument]]:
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
    def inferred(self) -> list[model.Inference]:
        """A view that the parcel states, or that the manager gave it, outranks a model's."""
        stated = {(view.parcel_id, view.subject) for view in self.views if not view.reported}
        stated |= {(call.parcel_id, call.subject) for call in self.calls}
        return [one for one in self.inputs.inferred if (one.parcel_id, one.subject) not in stated]

    @property
    def themes(self) -> list[Tally]:
        return [theme for entry in self.fresh for theme in entry.reading.themes]

    @cached_property
    def _coverage(self) -> join.Coverage:
        return join.Coverage(self.entries)

    @cached_property
    def exposures(self) -> list[join.Exposure]:
        return join.measure(self.inputs.book, self._held, self._coverage) or []

    @cached_property
    def flags(self) -> list[join.Flag]:
        """Those of the day before are the flags of its book, without this day's research."""
        inputs = self.inputs
        readings = self._read_all(inputs.lapsed) + self._readings
        before = join.Coverage(self._weigh(readings, self.date - timedelta(days=1)))
        book = inputs.earlier_book or inputs.book
        held = join.measure(book, identify(book, inputs.watchlist).held, before)
        stood = {key for key, _ in join.find_flags(held, before, inputs.policy)}
        exposures = self.exposures if inputs.book else None
        found = join.find_flags(exposures, self._coverage, inputs.policy)
        return [
            join.Flag(model.name_signal("flag", self.date, *key), *key, key not in stood, evidence)
            for key, evidence in found
        ]

    @property
    def signals(self) -> list[Signal]:
        """Everything that a report of this day may quote."""
        cited = (signal for flag in self.flags for signal in flag.evidence)
        earlier = (move.earlier for one in self.changes for move in one.moves if move.earlier)
        return [*self.mentions, *self.views, *self.themes, *cited, *earlier, *self.inferred]

    @property
    def volume_warning(self) -> str | None:
        """A batch far larger or smaller than the window's median day. An empty one is not odd."""
        earlier = Counter(one.batch_date for one in self.inputs.parcels)
        count = earlier.pop(self.date, 0)
        if len(earlier) < _USUAL_DAYS or not count:
            return None
        usual = median_high(earlier.values())
        is_small = count * _UNUSUAL_RATIO < usual and self.date.weekday() < 5
        if is_small or count > usual * _UNUSUAL_RATIO:
            return f"Unusual volume: {count} in this batch, where {usual} is usual."
        return None


def open_days(inputs: Sequence[Inputs], fetch_body: Callable[[str], str]) -> list[Day]:
    """Days that share one reader. They must share one vocabulary too."""
    # Its grammar takes half a second to compile, which a run of other work must not pay.
    from viska_pipeline.fund.signals.reader import Reader

    instruments = frozenset().union(*(identify(i.book, i.watchlist).instruments for i in inputs))
    reader = Reader(fetch_body, instruments, inputs[0].vocabulary)
    return [Day(one, reader.read, fetch_body) for one in inputs]
