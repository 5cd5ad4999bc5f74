"""The operator's share of the chaos run: undoing imports, working deals and asking for pulls.

Each act gives steps, and a step is tried until the console has answered it for good.
"""

import itertools
import threading
from functools import partial

from viska_pipeline.wiring.realestate.filings.sources import request_pull, switch_source

# One posts PDFs, and the other answers with rows.
SOURCES = {"hays-trustee-sale": "Hays", "bexar-trustee-sale": "Bexar"}
_HEADER = "Address,City,Zip,Owner"


def _house(number, street):
    return f"{number + 1} {street},Round Rock,78664,Dana Reed"


def _contract(number):
    return f"%PDF-1.4 contract {number}".encode()


class Desk:
    def __init__(self, app, console, sites, load):
        self._app, self._console, self._sites, self._load = app, console, sites, load
        self._publishing = threading.Lock()
        self._published = 0
        self._receipts, self._leads = {}, {}

    def prepare(self, ingest, ask):
        """Half of the imports to undo have landed. The others are undone while they are handled."""
        houses = [_house(number, "Contract Ct") for number in self._load.numbers("deal")]
        ingest("leads", "deals.csv", "\n".join([_HEADER, *houses]))
        found = ask("SELECT address, lead_id FROM leads WHERE address ILIKE '%contract%'")
        self._leads = {int(row["address"].split()[0]) - 1: row["lead_id"] for row in found}
        for number in self._load.numbers("undo")[::2]:
            self._receipts[number] = ingest("leads", f"{number}.csv", self._mistake(number)).id
        for source in SOURCES:
            switch_source(self._app, source, on=True)

    def undo(self, number):
        def upload():
            options = {"params": {"name": number}, "content": self._mistake(number)}
            answer = self._load.request("/files/leads", **options)
            if answer.is_success:
                self._receipts[number] = answer.json()["id"]
            return answer.is_success

        if number not in self._receipts:
            yield upload
        yield self._step(f"/arrivals/{self._receipts[number]}/undo", "already been undone")

    def deal(self, number):
        answers = []
        terms = {"outcome": "contract", "amount": 100_000 + number}
        yield self._step(f"/leads/{self._leads[number]}/outcome", answers=answers, data=terms)
        deal = answers[-1]["next"]
        yield self._step(f"{deal}/documents", files={"file": ("contract.pdf", _contract(number))})
        yield self._step(f"{deal}/result", "closed", data={"result": "closed"})

    def pull(self, _):
        with self._publishing:
            self._published += 1
            self._sites.publish(self._app.now().date())
        yield from (self._step(f"/sources/{source}/pull") for source in SOURCES)

    def pull_again(self):
        """As the next morning's schedule would, for the pulls that failed."""
        for source in SOURCES:
            request_pull(self._app, source)

    def check_nothing_is_lost_or_done_twice(self, ask):
        receipts = [list(self._receipts.values())]
        assert ask("SELECT DISTINCT status FROM inbox WHERE id = ANY(%s)", receipts) == [
            {"status": "undone"}
        ]
        assert not ask("SELECT address FROM leads WHERE address ILIKE '%mistake%'")

        deals = ask(
            "SELECT deal_board.lead_id, stage, price_cents, blob"
            " FROM deal_board LEFT JOIN deal_documents USING (deal_id) ORDER BY 1"
        )
        assert [(*list(d.values())[:3], self._app.blobs.read(d["blob"])) for d in deals] == sorted(
            (lead_id, "closed", 100 * (100_000 + number), _contract(number))
            for number, lead_id in self._leads.items()
        )

        filings = ask("SELECT county, count(*) FROM lis_pendens GROUP BY 1")
        counts = {row["county"]: row["count"] for row in filings}
        assert counts == dict.fromkeys(SOURCES.values(), self._published)

    def _mistake(self, number):
        """Its second house is a deal's too, and so must stay."""
        shared = _house(self._load.numbers("deal")[0], "Contract Ct")
        return "\n".join([_HEADER, _house(number, "Mistake Way"), shared]).encode()

    def _step(self, path, if_repeated=None, answers=None, **options):
        """A step whose answer was lost may be refused with `if_repeated` the next time."""
        return partial(self._post, path, if_repeated, answers, itertools.count(), options)

    def _post(self, path, if_repeated, answers, tries, options):
        is_repeat = next(tries) > 0
        answer = self._console.post(path, **options)
        if is_repeat and answer.status_code == 422 and if_repeated and if_repeated in answer.text:
            return True
        self._load.statuses.append((path, answer.status_code))
        if answers is not None:
            answers.append(answer.json())
        return answer.status_code < 500
