"""A do-not-call mark is added by hand, and a gate keeps the CRM waiting until it is applied."""

from viska_pipeline.definitions.gates import list_gates
from viska_pipeline.demo.stage import Chapter, Stage

_MARK = """INSERT INTO suppressions
    SELECT phone, 'opt_out', 'the demo' FROM master WHERE phone IS NOT NULL
    ORDER BY lead_id DESC LIMIT 1 RETURNING contact"""


def _trip(stage: Stage) -> None:
    stage.rows(_MARK)
    answer = stage.gateway.post("/calling_all_leads")
    stage.say("An opt-out is typed straight into the database, so a lead still carries its number.")
    stage.say(f"The CRM import answers {answer.status_code}: {answer.text}")
    stage.run("apply_leads")
    gates = list_gates(stage.app, above="import_runs")
    passing = sum(gate.judge(stage.app).ok for gate in gates)
    stage.say(f"The next run applies it, and {passing} of the import's {len(gates)} gates pass.")


CHAPTER = Chapter(95, "realestate", "A gate that shuts", after=_trip)
