"""What the old system's marks hold about people."""

from viska_pipeline.realestate.personal import LEAD, Delete, PersonalData

_THEIRS = f"""contact = any(%(handles)s) or exists (select from leads as l where {LEAD}
    and l.street_key = cutover_marks.street_key and coalesce(l.zip = cutover_marks.zip, true))"""

DATA = PersonalData(erase=(Delete("cutover_marks", _THEIRS),))
