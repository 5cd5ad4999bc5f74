"""Comments from an investors' community meet the gatekeeper."""

from typing import Any

from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator
from viska_pipeline.demo.stage import Chapter, Stage

_COMMENTS = {
    "Odalys Frame": ("Ask the title company for an affidavit of heirship before you sign.", "tip"),
    "Tobiah Renk": ("I have three cash buyers in Killeen and no deals. Happy to JV.", "lead"),
    "Marnie Voss": ("So inspiring, this is going to be our year!", "rejected"),
}
_REASONS = {"tip": "how to clear an heir's title", "lead": "has buyers", "rejected": "only cheers"}


def _judge(data: dict[str, Any]) -> dict[str, Any]:
    known = dict(_COMMENTS.values())
    verdicts = ((each["number"], known.get(each["text"], "rejected")) for each in data["comments"])
    return {"verdicts": [{"number": n, "verdict": v, "reason": _REASONS[v]} for n, v in verdicts]}


def _post(stage: Stage) -> None:
    stage.vendor(OpenRouterSimulator).script("jv_gatekeeper", _judge)
    comments = [{"author": author, "text": text} for author, (text, _) in _COMMENTS.items()]
    stage.post("/jv-signals", {"comments": [*comments, {"author": "Ike Sand"}]})
    stage.say(f"A script posts {len(comments) + 1} comments, one of them broken.")


def _show(stage: Stage) -> None:
    for row in stage.rows("SELECT author, verdict, reason FROM jv_signals ORDER BY signal_id"):
        stage.say("{author}: {verdict} ({reason})".format(**row))


CHAPTER = Chapter(
    90, "realestate", "Community signals", (OpenRouterSimulator,), before=_post, after=_show
)
