"""An owner asks to be forgotten, and the next list does not bring her back."""

from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.realestate.privacy.finding import find_person
from viska_pipeline.wiring.realestate.privacy.forgetting import forget

_HEADER = "Address,City,Zip,Owner,Phone\n"
_HERS = "4417 Larkspindle Lane,Round Rock,78664,Ysolde Thornquill,512-555-0197\n"
_NEXT = "4417 Larkspindle,Round Rock,78664,Current Resident,\n"


def _forget(stage: Stage) -> None:
    stage.ingest("leads", "one more owner.csv", (_HEADER + _HERS).encode())
    person = stage.app.db.call(find_person, ["512-555-0197"], (), ())
    removal = forget(stage.app, person, rehearse=False)
    files = len(removal.edited)
    stage.say(f"`viska forget 512-555-0197` clears {len(removal.rows)} tables and {files} files.")
    stage.ingest("leads", "the next list.csv", (_HEADER + _NEXT).encode())
    found = stage.rows("SELECT lead_id FROM leads WHERE address ILIKE '4417 Larkspindle%%'")
    stage.say(f'The next list has her house under "Current Resident": {len(found)} leads are made.')


CHAPTER = Chapter(22, "realestate", "Forgetting a person", before=_forget)
