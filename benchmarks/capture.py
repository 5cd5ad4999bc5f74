"""The answer to a capture, and deeds from a file to a buy box. No vendor is configured."""

import json
import random
import time

from benchmarks.harness import Figure, latencies_ms, new_home, running, scaled, time_command
from viska_pipeline.demo.buyer_samples import make_deeds, make_thread, write_xleads
from viska_pipeline.realestate.geo import zips

_POSTS = (
    "Off-market 3/2 at {n} Sample Trl, TX {zip}. Asking 215000, ARV 310k, lot 10890 sqft. ",
    "Duplex in Killeen, {n} sqft, needs a roof and foundation work. Cash or hard money only. ",
    "Great flip, {n} firm. Drop your email for the address and the lockbox code. ",
)
_COMMENTS = (
    "Interested, buyer{n}@example.com",
    "Cash buyer in {zip} and around Temple. Call or text me at 512-555-01{n:.2}",
    "Need funding for this? We lend all over Texas, NMLS {n}",
    "I have a buyer looking for exactly this, open to a JV?",
    "Following",
)


def _threads(comments, codes):
    dice = random.Random(comments)

    def words(forms):
        return dice.choice(forms).format(
            n=str(dice.randrange(10_000, 99_999)), zip=dice.choice(codes)
        )

    def make(number):
        people = {f"Person {who}": words(_COMMENTS) for who in dice.sample(range(50_000), comments)}
        return make_thread(comments * 10_000 + number, words(_POSTS) * 4, people)

    return make


def measure():
    codes = [place.zip for place in zips.places("TX") if place.kind == "standard"]
    with new_home({"fund": False}) as app:
        with running(app, "serve", "gateway") as (_, client):

            def capture(thread):
                assert client.post("/fb-capture", json=thread).json()["rows"]["posts"] == 1

            started = time.perf_counter()
            capture(_threads(1, codes)(0))
            first = time.perf_counter() - started
            yield Figure("First capture after a start", f"{first:.2f} s", "5 s", first < 5)
            for comments, times in ((20, scaled(300) + 1), (200, scaled(100) + 1)):
                make = _threads(comments, codes)
                threads = [make(number) for number in range(times + 10)]
                median, p99 = latencies_ms(lambda n, threads=threads: capture(threads[n]), times)
                measured = f"p50 {median:.0f} ms, p99 {p99:.0f} ms"
                yield Figure(
                    f"Capture answer, {comments} comments", measured, "p99 250 ms", p99 <= 250
                )

        path = app.home / "deeds.csv"
        today = app.now().date()
        path.write_bytes(
            write_xleads(d for code in codes[:200] for d in make_deeds(code, 500, today))
        )
        loaded = time_command(app, "ingest", "deeds", path, "--json")
        assert json.loads(loaded.output)[0]["rows"] == {"deeds": 100_000}
        measured = f"{loaded.seconds:.1f} s, {loaded.peak_mb:.0f} MB"
        yield Figure("`viska ingest deeds`, 100,000 deeds in 200 ZIPs", measured)
