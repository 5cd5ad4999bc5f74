"""Outside scripts report to `/intake-event`, one of them badly."""

from viska_pipeline.demo.simulators.slack import SlackSimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator
from viska_pipeline.demo.stage import Chapter, Stage


def _place(answer: dict[str, object]) -> str:
    """A counter waits only a moment for a busy database."""
    return f"as event {answer['id']}" if "id" in answer else "on disk"


def _count(stage: Stage) -> None:
    sound = stage.post(
        "/intake-event", {"workflow": "mail-house", "sensor": "letters", "delta": 40}
    )
    stage.say(f"An outside script's counter is kept {_place(sound)}.")
    broken = stage.post("/intake-event", {"workflow": "mail-house"})
    stage.say(f"A malformed one is kept {_place(broken)}, and told why: {broken['reason']}.")


CHAPTER = Chapter(0, "platform", "Counters", (TelegramSimulator, SlackSimulator), before=_count)
