import threading
from datetime import timedelta

from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.worker import loop


def test_only_the_chores_with_something_due_are_woken(app, tx):
    now, hour = app.now(), timedelta(hours=1)
    inbox.add(tx, inbox.envelope("due", now))
    inbox.add(tx, inbox.envelope("later", now, due_at=now + hour))
    bells = {name: threading.Event() for name in ("later", "idle", "slack", "due")}
    stop = threading.Event()
    listener = threading.Thread(target=loop._listen, args=(app, stop, list(bells.items())))
    listener.start()
    try:
        assert bells["due"].wait(30) and not bells["slack"].is_set()
        outbox.add(tx, "slack", {"text": "Hello"}, key="key", due_at=now, expires_at=now + hour)
        assert bells["slack"].wait(30)
    finally:
        stop.set()
        tx.execute(f"NOTIFY {outbox.WAKE}")
        listener.join()
    assert not bells["later"].is_set() and not bells["idle"].is_set()
