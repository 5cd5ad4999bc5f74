"""A language model's second look at the rules' verdicts, long after the capture was answered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from viska_pipeline.core.database.db import Database, Tx, lock
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.vendors.llm import Llm, Prompt
from viska_pipeline.realestate.buyers.capture import store
from viska_pipeline.realestate.buyers.capture.handlers import PAYER
from viska_pipeline.realestate.buyers.capture.thread import Commenter
from viska_pipeline.realestate.buyers.capture.verdicts import Kind, Verdict, judge, list_interests
from viska_pipeline.realestate.geo import zips

PROMPT = Prompt("commenter_verdicts", PAYER, max_tokens=4000)
_PEOPLE_PER_CALL = 25
_CHARACTERS_EACH = 4000


class Opinion(BaseModel):
    number: int
    verdict: Kind
    reason: str
    interested_zips: list[str]


class Opinions(BaseModel):
    commenters: list[Opinion]


def accept(opinion: Opinion, person: Commenter, home_states: Sequence[str]) -> Verdict:
    """The model decides what a person is, but cannot add a place or contact they never wrote."""
    first = judge(person, home_states)
    stated = (zips.resolve(code) for code in set(opinion.interested_zips) if code in person.text)
    codes, counties = list_interests(person.text, [*filter(None, stated)], home_states)
    reason = opinion.reason[:300]
    return replace(first, kind=opinion.verdict, reason=reason, zips=codes, counties=counties)


@dataclass(frozen=True)
class RefineVerdicts:
    db: Database
    llm: Llm
    home_states: Sequence[str]

    def __call__(self, arrival: Arrival) -> Apply:
        post_id = arrival.meta["post_id"]
        with self.db.connection() as connection:
            post = store.get_post(connection, post_id)
            by_rules = store.list_commenters(connection, post_id, "rules")
        people = [person for person in by_rules if person.text and not person.is_author]
        refined: dict[str, Verdict] = {}
        for start in range(0, len(people), _PEOPLE_PER_CALL):
            refined |= self._ask(
                post.text if post else "", people[start : start + _PEOPLE_PER_CALL]
            )

        def apply(tx: Tx) -> Outcome:
            lock(tx, "captures")
            # Whoever has commented again since has a refinement of their own on the way.
            now = {person.key: person for person in store.list_commenters(tx, post_id)}
            fresh = {p.key: refined[p.key] for p in people if p.key in refined and now[p.key] == p}
            saved = store.save_verdicts(tx, post_id, fresh, "llm", arrival.id)
            store.inherit_location(tx, post_id)
            return Outcome({"refined": saved, "kept": len(people) - len(fresh)}, len(people))

        return apply

    def _ask(self, post: str, people: Sequence[Commenter]) -> dict[str, Verdict]:
        numbered = dict(enumerate(people, 1))
        data = {
            "post": post[:_CHARACTERS_EACH],
            "commenters": [
                {"number": number, "said": person.text[:_CHARACTERS_EACH]}
                for number, person in numbered.items()
            ],
        }
        return {
            person.key: accept(opinion, person, self.home_states)
            for opinion in self.llm.ask(PROMPT, data, Opinions).commenters
            if (person := numbered.get(opinion.number))
        }
