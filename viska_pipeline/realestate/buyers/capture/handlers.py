"""Record a capture, and the operator's word on where a post is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from viska_pipeline.core.database.db import Database, Tx, lock
from viska_pipeline.core.faults import Refused, Transient, ViskaError
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.errors import Errors
from viska_pipeline.core.monitoring.redact import MARK, describe
from viska_pipeline.core.parsing.bodies import Body, RowId
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.realestate.buyers.capture import store
from viska_pipeline.realestate.buyers.capture.location import (
    Location,
    Source,
    list_unverified_cities,
    locate,
    read_place,
)
from viska_pipeline.realestate.buyers.capture.thread import Capture, Commenter, merge_commenters
from viska_pipeline.realestate.buyers.capture.verdicts import judge
from viska_pipeline.realestate.buyers.kinds import BUYER_INTEL
from viska_pipeline.realestate.buyers.settings import DOMAIN
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.geocoding import Geocoding

WORKFLOW = BUYER_INTEL.name
PAYER = Payer(DOMAIN, WORKFLOW)
_GEOCODER_TRIES = 2
_GEOCODER_SECONDS = 1.5


@dataclass(frozen=True)
class RecordCapture:
    """Keep a post once, but always keep its new commenters."""

    home_states: Sequence[str]
    geocoding: Geocoding
    db: Database
    errors: Errors
    refine: bool

    def __call__(self, capture: Capture, arrival: Arrival) -> Apply:
        geocoded = self._geocode(capture)

        def apply(tx: Tx) -> Outcome:
            try:
                return self._record(tx, capture, geocoded, arrival)
            except Transient:
                # The count has to outlive the transaction that failed.
                self.db.call(events.count, WORKFLOW, {"capture_errors": 1}, arrival.received_at)
                raise

        return apply

    def _geocode(self, capture: Capture) -> Location | None:
        text, people = capture.post.text, capture.commenters
        if not self.geocoding.finds_cities:
            return None
        if locate(capture.zip, text, people, self.home_states).source != Source.NONE:
            return None
        try:
            for city in list_unverified_cities(text, people, self.home_states[0])[:_GEOCODER_TRIES]:
                if county := self.geocoding.find_city(*city, PAYER, _GEOCODER_SECONDS):
                    return Location.of_county(Source.GEOCODER, county, city.name)
        except ViskaError as fault:
            # The post is kept for review all the same.
            self.errors.caught(DOMAIN, WORKFLOW, "geocode", fault)
        return None

    def _record(
        self, tx: Tx, capture: Capture, geocoded: Location | None, arrival: Arrival
    ) -> Outcome:
        lock(tx, "captures")
        if forgotten := store.list_forgotten(tx, capture):
            capture.leave_out(forgotten, MARK)
        known = store.find_post(tx, capture)
        before = store.list_commenters(tx, known.post_id) if known else []
        people, changed = merge_commenters(before, capture.commenters)
        text = max(capture.post.text, known.text if known else "", key=len)
        found = locate(capture.zip, text, people, self.home_states)
        candidates = (found, geocoded, known.location if known else None)
        location = min((each for each in candidates if each), key=lambda each: each.source.rank)

        post_id, written = self._write(tx, capture, known, text, location, changed, arrival)
        new = len(people) - len(before)
        written["commenters"] = new
        counters = {"captures_received": 1, "rows_written": sum(written.values())}
        events.count(tx, WORKFLOW, counters, arrival.received_at)
        if self.refine and changed:
            meta = {"post_id": post_id}
            inbox.add(tx, inbox.envelope("verdicts", arrival.received_at, meta=meta))
        return Outcome(
            rows={
                "posts_known" if known else "posts": 1,
                "commenters": new,
                "commenters_known": len(capture.commenters) - new,
            },
            answer={
                "summary": _summarise(capture, known is None, new, location),
                "post_id": post_id,
                "zip": location.zip,
                "county": location.county,
                "state": location.state,
                "resolver_source": location.source,
                "rows": written,
            },
        )

    def _write(
        self,
        tx: Tx,
        capture: Capture,
        known: store.Post | None,
        text: str,
        location: Location,
        changed: Sequence[Commenter],
        arrival: Arrival,
    ) -> tuple[int, dict[str, int]]:
        with _writing("posters"):
            posters = store.add_poster(tx, capture.post, arrival) if capture.post.person_key else 0
        with _writing("posts"):
            if known:
                store.complete_post(tx, known.post_id, capture, text)
                store.set_location(tx, known.post_id, location)
            post_id = known.post_id if known else store.add_post(tx, capture, location, arrival)
            if post_id is None:
                raise Transient("the row did not land")
        with _writing("commenters"):
            _expect(len(changed), store.save_commenters(tx, post_id, changed, arrival))
        verdicts = {person.key: judge(person, self.home_states) for person in changed}
        with _writing("commenter_verdicts"):
            judged = store.save_verdicts(tx, post_id, verdicts, "rules", arrival.id)
            _expect(len(changed), judged)
            store.inherit_location(tx, post_id)
        return post_id, {"posts": int(not known), "posters": posters, "commenter_verdicts": judged}


@contextmanager
def _writing(table: str) -> Iterator[None]:
    try:
        yield
    except Exception as fault:
        raise Transient(f"the write to {table} missed: {describe(fault)}") from fault


def _expect(sent: int, landed: int) -> None:
    if landed != sent:
        raise Transient(f"{landed} of {sent} rows landed")


def _summarise(capture: Capture, is_new: bool, new_commenters: int, location: Location) -> str:
    people = f"{new_commenters} new commenter{'' if new_commenters == 1 else 's'}"
    sentences = [f"{'Captured' if is_new else 'Already captured'}: {people}.", location.describe()]
    if capture.zip and not zips.resolve(capture.zip):
        sentences.append("The ZIP that was given does not exist.")
    return " ".join(sentences)


class Placement(Body):
    """The operator's word on a post: its ZIP, city or county, or that it is irrelevant."""

    post_id: RowId
    dismiss: bool = False
    where: str | None = None
    zip: str | None = None
    county: str | None = None
    state: str | None = None

    def locate(self, home_states: Sequence[str]) -> Location:
        if self.dismiss:
            return Location(Source.DISMISSED)
        if self.zip:
            return Location.at_zip(self.zip)
        if self.where:
            return read_place(self.where, home_states)
        if not self.county:
            raise Refused("give the post a zip or a county, or a city as `where`")
        county = zips.require_county(self.county, self.state, home_states)
        return Location.of_county(Source.OPERATOR, county)


def place_post(home_states: Sequence[str], tx: Tx, given: Placement, arrival: Arrival) -> Outcome:
    post_id, location = given.post_id, given.locate(home_states)
    lock(tx, "captures")
    if store.get_post(tx, post_id) is None:
        raise Refused(f"there is no post {post_id}")
    store.set_location(tx, post_id, location)
    store.inherit_location(tx, post_id)
    return Outcome({"placed": 1}, answer={"summary": location.describe()})
