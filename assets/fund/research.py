"""Research: from watched folders and the mailbox to parcels, and their embeddings."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

import dagster as dg
from pydantic import Field

from assets.checks import Check, current_run, row_landed, sql_check
from assets.tables import MONDAY_TO_SATURDAY, Table, tables_of
from resources.app import FileStore
from resources.fund.research import Docling, Dropbox, Embeddings, Mailbox
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import ViskaError, Waiting
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.fund.research import gates, upkeep, watching
from viska_pipeline.fund.research.embedding import PAYER
from viska_pipeline.fund.research.settings import EmbeddingSettings
from viska_pipeline.wiring.fund.research import feature as research

step = tables_of("fund", "research")


class PollOptions(dg.Config):
    minutes: int = Field(60, ge=1, description="How long to list each source before moving on.")


def _poll(app: App, options: PollOptions) -> Mapping[str, int]:
    found: Counter[str] = Counter()
    library = app.once(research.library)
    for source in research.watched(app):
        watching.wake(library, source)
        # The failure is on record, and the check shows it. The other sources and the day go on.
        with suppress(ViskaError):
            found["arrivals listed"] += watching.poll(library, source, options.minutes * 60)
    return found


def _only_lands() -> bool:
    """A sensor's run looks over the last day's parcels. Any other run looks over them all."""
    run = current_run()
    return bool(run and run.job_name.startswith("apply_"))


def _recover(app: App) -> Mapping[str, int]:
    library = app.once(research.library)
    sources = research.folders(app), app.once(research.mailbox)
    return upkeep.recover(library, *sources, only_recent=_only_lands())


def _files_are_present(app: App) -> Verdict:
    losses = upkeep.find_losses(app.once(research.library), only_recent=_only_lands())
    return gates.files_are_present(losses, only_recent=_only_lands())


research_sources = step(
    "research_sources",
    Table(
        "research_sources",
        "One row per watched folder or mailbox. Materialising it polls them now.",
        checks=[
            Check(
                "sources_are_polled",
                "The latest poll of each source succeeded, within the hour."
                " If not, check its heartbeat.",
                research.sources_are_polled,
            )
        ],
        writes=["research_files"],
    ),
    work=_poll,
    config=PollOptions,
    uses=[Dropbox, FileStore, Mailbox],
)

research_files = step(
    "research_files",
    Table(
        "research_files",
        "One row per path at which a watched folder has held a PDF.",
        deps=["research_sources"],
        kinds=["research_file"],
    ),
    uses=[Dropbox, FileStore],
)

research_senders = step(
    "research_senders",
    Table("research_senders", "One row per sender whose mail is research in itself."),
)

parcels = step(
    "parcels",
    Table(
        "okf_parcels",
        "One row per revision of a research document.",
        deps=["research_sources", "research_files"],
        kinds=["pdf", "email", "parcels"],
        checks=[
            row_landed(gates.LEDGER),
            sql_check(
                lambda tx: gates.parcels_conform(tx, only_recent=_only_lands()),
                "Every current parcel meets the profile. If not, run `viska parcel revise`.",
                name="parcels_conform",
                blocking=True,
            ),
            Check(
                "files_are_present",
                "Every original, figure and parcel file is in the home.",
                _files_are_present,
            ),
        ],
        fresh=MONDAY_TO_SATURDAY,
        reads=["research_corrections", "research_senders"],
    ),
    Table(
        "okf_bodies",
        "One Markdown body per parcel.",
        deps=["okf_parcels"],
        checks=[
            sql_check(
                lambda tx: gates.words_are_conserved(tx, only_recent=_only_lands()),
                "Every page of a PDF holds what a second extraction found on it."
                " If not, run `viska parcel revise`.",
                name="words_are_conserved",
                blocking=True,
            )
        ],
    ),
    Table("okf_figures", "One row per image on a page of a PDF.", deps=["okf_parcels"]),
    Table("okf_search", "One row per searchable stretch of a body.", deps=["okf_bodies"]),
    work=_recover,
    uses=[Docling, Dropbox, FileStore, Mailbox],
)


def _embed(app: App) -> Mapping[str, object]:
    if not app.section(EmbeddingSettings).is_on:
        return {"skipped": "set embeddings.folder or embeddings.url to search by meaning"}
    try:
        done, fault = research.embeddings(app).catch_up()
    except Waiting as absent:  # A local model that is not there yet holds nothing up.
        done, fault = 0, absent
    if fault:
        app.errors.report(Incident("fund", PAYER.workflow, "embed", str(fault), "warning"))
    return {"parcels embedded": done}


def _are_embedded(app: App) -> Verdict:
    if not app.section(EmbeddingSettings).is_on:
        return Verdict(True, "no embedding model is set")
    try:
        return research.embeddings(app).judge()
    except Waiting as absent:
        return Verdict(False, str(absent))


okf_chunks = step(
    "okf_chunks",
    Table(
        "okf_chunks",
        "One row per embedded passage of a body, for each model.",
        deps=["okf_bodies"],
        checks=[
            Check(
                "parcels_are_embedded",
                "With a model set, every current parcel can be found by meaning.",
                _are_embedded,
                warn=True,
            )
        ],
        reads=["okf_parcels"],
    ),
    work=_embed,
    uses=[Embeddings],
)
