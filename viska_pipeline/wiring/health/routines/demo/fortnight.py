"""Two earlier weeks of lists and calls, which the trends and the suggested cap are drawn from."""

import random
from datetime import datetime, time, timedelta

from viska_pipeline.core.clock import CHICAGO, day_of
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.wiring.realestate.ranking.feature import rescore

_GIVEN = ("Alma", "Boyd", "Celia", "Denny", "Esme", "Floyd", "Gilda", "Hollis", "Inez", "Jude")
_FAMILY = ("Arden", "Birch", "Corley", "Dunn", "Ekwall", "Farrow", "Gantt", "Hale", "Ives", "Joss")
_STREETS = ("Sumac Trl", "Teal Ct", "Vesper Ln", "Wren Dr")
_SATURDAY = 5


def _write_list(numbers: range) -> bytes:
    lines = (
        f"{100 + 7 * n} {_STREETS[n % 4]},Round Rock,78664,{_GIVEN[n % 10]} {_FAMILY[n // 10]},"
        f"737-555-01{n:02},{'mobile' if n % 3 else 'landline'},3,2,{1400 + 5 * n},"
        "Off market,tired landlords"
        for n in numbers
    )
    header = "Address,City,Zip,Owner,Phone 1,Phone 1 Type,Beds,Baths,Sq Ft,MLS Status,List"
    return "\n".join([header, *lines]).encode()


def _work(stage: Stage) -> None:
    today, pick = day_of(stage.app.now()), random.Random(4)
    days = [today - timedelta(days=back) for back in range(14, 1, -1)]
    days = [day for day in days if day.weekday() < _SATURDAY]
    called, unanswered = 0, []
    for day in days:
        stage.clock.set(datetime.combine(day, time(10), CHICAGO))
        numbers = range(called, called + pick.randint(7, 10))
        stage.ingest("leads", f"landlords {day}.csv", _write_list(numbers))
        for n in numbers:
            stage.clock.advance(minutes=20)
            outcome = "not_interested" if pick.random() < 0.9 else "no_answer"
            stage.post("/call-outcome", {"phone": f"737-555-01{n:02}", "outcome": outcome})
            unanswered += [n] * (outcome == "no_answer")
        called = numbers.stop
    stage.clock.set(None)
    scrub = "Phone,National DNC\n" + "".join(f"737-555-01{n:02},no\n" for n in unanswered)
    stage.ingest("dnc", f"scrub-landlords-{today}.csv", scrub.encode())
    rescore(stage.app)
    stage.say(f"On {len(days)} earlier working days, {called} landlords were listed and called.")
    stage.say(f"The {len(unanswered)} who did not answer are scrubbed, and due another call.")


CHAPTER = Chapter(54, "realestate", "The two weeks before", after=_work)
