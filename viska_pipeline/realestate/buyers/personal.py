"""What captures, deeds and drafts hold about people."""

from viska_pipeline.core.database.db import value
from viska_pipeline.realestate.buyers.capture.store import FORGOTTEN_KEY
from viska_pipeline.realestate.buyers.deeds.forgotten import PERSONAL
from viska_pipeline.realestate.personal import Empty, PersonalData

_PROFILE = "person_key = any(%(profiles)s)"
_NEW_KEY = FORGOTTEN_KEY.format("person_key")
# A key and what refers to it change in one statement, at whose end the references are checked.
_PROFILES = f"""
with commenters as (
    update commenters set person_key = {_NEW_KEY}, name = %(mark)s,
        profile_url = null, comments = '{{}}' where {_PROFILE} returning 1
), commenter_verdicts as (
    update commenter_verdicts set person_key = {_NEW_KEY}, verdict = 'noise',
        reason = %(reason)s, interested_zips = '{{}}', interested_counties = '{{}}',
        interest_source = 'none', phones = '{{}}', emails = '{{}}' where {_PROFILE} returning 1
), posters as (
    update posters set person_key = {_NEW_KEY}, name = %(mark)s,
        profile_url = null where {_PROFILE} returning 1
), posts as (
    update posts set poster_key = {FORGOTTEN_KEY.format("poster_key")}, author = %(mark)s,
        text = %(mark)s, url = null where poster_key = any(%(profiles)s) returning 1
)
select json_build_object(
    'commenters', (select count(*) from commenters), 'posters', (select count(*) from posters),
    'commenter_verdicts', (select count(*) from commenter_verdicts),
    'posts', (select count(*) from posts)
)"""

DATA = PersonalData(
    named={
        "deeds": "select deed_id::text, buyer, null::boolean from zip_buyers",
        "profiles": """select person_key, name, false from commenters
            union all select person_key, name, false from posters""",
    },
    said=(
        f"select {_PROFILE}, false, unnest(comments) from commenters",
        "select (poster_key = any(%(profiles)s)) is true, false, text from posts",
    ),
    public={
        "profiles": """select person_key, name, profile_url,
                array_to_string(comments || phones || emails, ' ; ')
            from commenters join commenter_verdicts using (post_id, person_key)
            union all select poster_key, author, null, text from posts where poster_key is not null
        """
    },
    erase=(
        Empty(
            "zip_buyers",
            ", ".join(f"{name} = null" for name in PERSONAL),
            "deed_id = any(%(deeds)s::bigint[])",
        ),
        Empty(
            "outreach",
            f"""person_key = {_NEW_KEY}, name = %(mark)s, profile_url = null,
            message = %(mark)s, status = 'dropped'""",
            _PROFILE,
        ),
        lambda tx, given: value(tx, _PROFILES, given),
    ),
)
