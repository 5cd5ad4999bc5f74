"""Whoever was forgotten stays so, through a restore and in what arrives later."""

from collections.abc import Iterator
from datetime import timedelta

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Chore, Feature


def _restored(app: App) -> Iterator[str]:
    from viska_pipeline.bootstrap.forgotten import RECORD
    from viska_pipeline.wiring.realestate.privacy.forgetting import forget_again

    if not (app.home / RECORD).exists():
        yield (
            f"No record of forgotten people was found. If anyone was forgotten after this backup,"
            f" copy the old home's {RECORD} into this one and run `viska forget --again`."
        )
    elif removal := forget_again(app):
        yield f"Removed people forgotten since the backup from {sum(removal.rows.values()):,} rows."
        yield from (f"Left as it is: {label}" for label in removal.left)


def _chores(app: App) -> Iterator[Chore]:
    from viska_pipeline.wiring.realestate.privacy.later_copies import clear

    yield Chore("later copies", timedelta(minutes=1), lambda: clear(app))


FEATURE = Feature(restored=_restored, chores=_chores)
