"""The pull button, the pull itself, and the batches of comments that it or a script brings."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from viska_pipeline.core.database.db import Database, Tx, lock, value
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.gates import Ledger
from viska_pipeline.core.vendors.llm import Llm
from viska_pipeline.realestate.community import gatekeeper, rules
from viska_pipeline.realestate.community.rules import MAX_COMMENTS, Comment, Judgement
from viska_pipeline.realestate.community.settings import PULL_KIND, SIGNALS_KIND

LEDGER = Ledger((SIGNALS_KIND,), ("tip", "lead", "rejected"), "SELECT inbox_id FROM jv_signals")
# After this many attempts the rules judge whatever the model still cannot.
_PATIENT_ATTEMPTS = 3


@dataclass
class Harvest:
    comments: list[dict[str, str | None]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def request_pull(tx: Tx, now: datetime) -> int:
    """Press the button, and give the pull's inbox id. One that is still waiting is joined."""
    with tx.transaction():
        lock(tx, PULL_KIND)
        events.count(tx, PULL_KIND, {"pull_button_pressed": 1}, now)
        query = "SELECT min(id) FROM inbox WHERE kind = %s AND status = 'pending'"
        if waiting := value(tx, query, [PULL_KIND]):
            inbox.retry(tx, [waiting], now)
        return int(waiting or inbox.add(tx, inbox.envelope(PULL_KIND, now)))


def handle_pull(harvest: Harvest, arrival: Arrival, now: datetime, tx: Tx) -> Outcome:
    """`now` is when the pull ended, so its comments answer every press that joined it."""
    comments = harvest.comments
    for start in range(0, len(comments), MAX_COMMENTS):
        body = json.dumps({"comments": comments[start : start + MAX_COMMENTS]}).encode()
        inbox.add(tx, inbox.envelope(SIGNALS_KIND, now, body=body, name=f"pull {arrival.id}"))
    events.count(tx, PULL_KIND, {"pull_errors": len(harvest.faults)}, now)
    if not comments:
        return Outcome(status="parked", reason="; ".join(dict.fromkeys(harvest.faults)))
    for fault in harvest.faults:
        errors.report(tx, errors.Incident("realestate", PULL_KIND, "page", fault), now)
    return Outcome({"comments": len(comments)})


def handle_signals(db: Database, llm: Llm, arrival: Arrival) -> Apply:
    received = rules.read_batch(arrival.read())
    fresh = {comment.key: comment for comment in received}
    with db.connection() as connection:
        query = "SELECT signal_key FROM jv_signals WHERE signal_key = ANY(%s)"
        for (key,) in connection.execute(query, [list(fresh)]):
            del fresh[key]
    verdicts = {comment: rules.screen(comment) for comment in fresh.values()}
    asked = [comment for comment, verdict in verdicts.items() if llm.configured and not verdict]
    answered = gatekeeper.ask(llm, asked, patient=arrival.attempts < _PATIENT_ATTEMPTS)
    judged = {
        comment: rules.require_author(
            comment, verdict or answered.get(comment) or rules.judge(comment)
        )
        for comment, verdict in verdicts.items()
    }
    unanswered, now = len(asked) - len(answered), arrival.received_at

    def apply(tx: Tx) -> Outcome:
        written = Counter(
            judgement.verdict
            for comment, judgement in judged.items()
            if _add(tx, comment, judgement, arrival)
        )
        counts = {
            "signals_received": len(received),
            "jv_tips_written": written["tip"],
            "jv_leads_written": written["lead"],
            "jv_signals_rejected": written["rejected"],
            "jv_signal_errors": unanswered + sum(bool(comment.fault) for comment in judged),
        }
        events.count(tx, SIGNALS_KIND, counts, now)
        if unanswered:
            message = f"the model gave no verdict on {unanswered} comments; the rules judged them"
            incident = errors.Incident("realestate", SIGNALS_KIND, "gatekeeper", message, "warning")
            errors.report(tx, incident, now)
        rows = {str(verdict): count for verdict, count in written.items()}
        return Outcome(rows | {"repeated": len(received) - written.total()}, len(received))

    return apply


def _add(tx: Tx, comment: Comment, judgement: Judgement, arrival: Arrival) -> int:
    return tx.execute(
        "INSERT INTO jv_signals (signal_key, verdict, reason, judged_by, author, profile_url,"
        " text, url, received_at, inbox_id) VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)"
        " ON CONFLICT (signal_key) DO NOTHING",
        [
            *(comment.key, judgement.verdict, judgement.reason, judgement.judged_by),
            *(comment.author, comment.profile_url, comment.text, comment.url),
            *(arrival.received_at, arrival.id),
        ],
    ).rowcount
