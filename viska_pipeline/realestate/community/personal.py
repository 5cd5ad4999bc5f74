"""What community comments hold about people."""

from viska_pipeline.realestate.personal import Empty, PersonalData

_THEIRS = "signal_id = any(%(signals)s::bigint[])"

DATA = PersonalData(
    named={"signals": "select signal_id::text, author, false from jv_signals"},
    said=(f"select {_THEIRS}, false, text from jv_signals",),
    public={
        "signals": "select signal_id::text, coalesce(author, ''), profile_url, text from jv_signals"
    },
    erase=(
        Empty(
            "jv_signals",
            "author = null, profile_url = null, url = null, text = %(mark)s, reason = %(reason)s",
            _THEIRS,
        ),
    ),
)
