"""What the scores hold about people."""

from viska_pipeline.realestate.personal import LEAD, Delete, PersonalData

DATA = PersonalData(erase=(Delete("lead_scores", LEAD),))
