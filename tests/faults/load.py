"""A seeded mix of arrivals, from senders that try again until they are acknowledged."""

import itertools
import json
import random
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import httpx

from viska_pipeline.demo.buyer_samples import make_thread
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.demo.research_samples import make_pdf, make_post_mail

SHARES = {"counter": 58, "row": 16, "capture": 10, "email": 6, "text": 3, "upload": 2}
SHARES |= {"drop": 1, "flex": 0.5, "pdf": 0.5, "post": 1, "rubbish": 2}
AT_THE_DESK = {"undo": 1, "deal": 1, "pull": 0.3}
SHARES |= AT_THE_DESK
_TREES = ["alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine"]
_FIRST_DAY = date(2026, 1, 5)


def spell(number):
    """A number in words that no rule takes for a price or a phone number."""
    return " ".join(_TREES[int(digit)] for digit in f"{number:05}")


def _address(number):
    return f"{number + 1} Sample Trl"


def _lead_file(number):
    return f"Address,City,Zip,Owner\n{_address(number)},Round Rock,78664,Dana Reed\n".encode()


class Load:
    def __init__(self, app, client, crm, size, seed):
        self._app, self._client, self._crm = app, client, crm
        dice = random.Random(seed)
        drawn = dice.choices(list(SHARES), list(SHARES.values()), k=size - len(SHARES))
        self.plan = list(enumerate(dice.sample([*SHARES, *drawn], size)))
        self._sellers = {
            number: crm.add_contact(
                firstName="Dana", lastName="Reed", email=f"o{number}@example.com"
            )
            for number in self.numbers("email", "text")
        }
        self.stopped = False
        self.inbox_ids = {}
        self.counters = []
        self.statuses = []

    def numbers(self, *sorts):
        return [number for number, sort in self.plan if sort in sorts]

    def addresses(self):
        return [_address(number).upper() for number in self.numbers("row", "upload", "drop")]

    def sellers_file(self):
        lines = (
            f"{n + 1} Oak St,Round Rock,78664,Dana Reed,o{n}@example.com" for n in self._sellers
        )
        return "\n".join(["Address,City,Zip,Owner,Email", *lines])

    def send(self, item, desk):
        number, sort = item
        if sort in AT_THE_DESK:
            attempts = getattr(desk, sort)(number)
        else:
            # One in ten is delivered again, as webhooks are.
            times = 1 + (number % 10 == 0 and sort != "drop")
            attempts = [getattr(self, f"_{sort}")(number)] * times
        for attempt in attempts:
            while not self.stopped:
                with suppress(httpx.TransportError, OSError):
                    if attempt():
                        break
                time.sleep(0.2)

    def request(self, path, **options):
        answer = self._client.post(path, **options)
        self.statuses.append((path, answer.status_code))
        return answer

    def _poster(self, number, path, **options):
        def attempt():
            answer = self.request(path, **options)
            if answer.is_success:
                # The CRM's repeats are recognised before they are stored, and get no id.
                self.inbox_ids.setdefault(number, set()).update({answer.json()["id"]} - {None})
            # Any other refusal is for good, and fails the test through `statuses`.
            return answer.status_code < 500 and answer.status_code != 429

        return attempt

    def _counter(self, number):
        tries = itertools.count()

        def attempt():
            name = f"{number}.{next(tries)}"
            event = {"workflow": "chaos", "sensor": "tick", "category": name}
            answer = self.request("/intake-event", json=event).json()
            if kept := "id" in answer or "kept on disk" in answer["reason"]:
                self.counters.append(name)
            return kept

        return attempt

    def _row(self, number):
        row = {"address": _address(number), "zip": "78664", "owner": "Dana Reed"}
        return self._poster(number, "/sourcing", json={"rows": [row]})

    def _capture(self, number):
        comments = {f"Ana {spell(number)}": "Cash buyer in 78664. Send me the details"}
        thread = make_thread(number + 1, f"Off-market, Round Rock 78664, {spell(number)}", comments)
        return self._poster(number, "/fb-capture", json=thread)

    def _message(self, number, kind, path, words):
        message = self._crm.add_message(self._sellers[number], f"{words} {spell(number)}", kind)
        return self._poster(
            number, path, **self._crm.signed(self._crm.marketplace_webhook(message))
        )

    def _email(self, number):
        return self._message(number, "Email", "/couriernet", "Tell me about")

    def _text(self, number):
        return self._message(number, "SMS", "/inbound-text", "How much for")

    def _file(self, number, kind, content):
        return self._poster(number, f"/files/{kind}", params={"name": number}, content=content)

    def _upload(self, number):
        return self._file(number, "leads", _lead_file(number))

    def _drop(self, number):
        def attempt():
            part = self._app.landing.root / "leads" / f"{number}.csv.part"
            part.write_bytes(_lead_file(number))
            return part.rename(part.with_suffix(""))

        return attempt

    def _flex(self, number):
        day = _FIRST_DAY - timedelta(weeks=self.numbers("flex").index(number))
        balances = write_balances(day, [Holding("HLCN", "HALCYON INC", 100, "175.00")], 5000)
        return self._file(number, "flex", write_file(write_statement(*balances, day=day)))

    def _pdf(self, number):
        prose = f"Container rates fell for a sixth week, says {spell(number)}. " * 5
        return self._file(number, "pdf", make_pdf("Alder", spell(number), _FIRST_DAY, [prose]))

    def _post(self, number):
        body = f"<p>{f'I spent a week counting idle ships off {spell(number)}. ' * 20}</p>"
        mail = make_post_mail("tidewatch", spell(number), datetime(2026, 1, 5, tzinfo=UTC), body)
        return self._file(number, "email", mail)

    def _rubbish(self, number):
        return self._file(number, "flex", json.dumps({"not": "a statement", "n": number}).encode())
