"""Streams a roll's files into its tables, and works out whose county each one is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Arrival, Outcome
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.parsing.archives import DAMAGED_ARCHIVE
from viska_pipeline.core.parsing.wholeness import HOW_TO_REPLACE, says_whole
from viska_pipeline.realestate import replacing
from viska_pipeline.realestate.filings.forgotten import erase_owners
from viska_pipeline.realestate.filings.roll import store
from viska_pipeline.realestate.filings.roll.files import RollFile, RollReader
from viska_pipeline.realestate.filings.roll.reading import BAD_VALUES, UNREADABLE
from viska_pipeline.realestate.filings.roll.rows import Part
from viska_pipeline.realestate.filings.settings import ROLL
from viska_pipeline.realestate.filings.sources.registry import Registry
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.leads.routing import in_batches, second_thread
from viska_pipeline.realestate.leads.store import take_turn

_FITS, _FITS_WITH_HINT = 0.98, 0.5
_FEW_PARCELS, _PLAUSIBLE = 100, 0.2


def choose_county(parcels_by_zip: Mapping[str, int], hint: str | None) -> str | None:
    """The county in the file's name, unless its own addresses are plainly somewhere else."""
    votes: Counter[str] = Counter()
    for zip_code, count in parcels_by_zip.items():
        if (place := zips.resolve(zip_code)) and place.county:
            votes[place.county] += count
    total = votes.total()
    if not total or (hint and (total < _FEW_PARCELS or votes[hint] >= _PLAUSIBLE * total)):
        return hint
    return votes.most_common(1)[0][0]


def choose_fitting(fit: Mapping[str, float], hint: str | None) -> str | None:
    """The county whose property file has this part's parcels."""
    if hint:
        return hint if fit.get(hint, 0) >= _FITS_WITH_HINT else None
    fitting = [county for county, share in fit.items() if share >= _FITS]
    return fitting[0] if len(fitting) == 1 else None


def store_roll(
    tx: Tx, arrival: Arrival, reader: RollReader, registry: Registry, now: datetime
) -> list[str] | None:
    """Store every table of one file or ZIP, or none. Gives remarks, or None if it has no use."""
    assert arrival.path
    loaded = []
    try:
        for file in reader.read(arrival.path, arrival.name):
            names = (file.name, arrival.name, arrival.meta.get("folder", ""))
            hint = file.county or registry.read_hint(*names).county
            loaded.append((file, _load_file(tx, file, arrival.id, hint, now), hint))
    except DAMAGED_ARCHIVE:
        raise Refused(f"{arrival.name} is a damaged ZIP archive") from None
    if not (loaded or reader.unknown):
        return None
    if not loaded:
        headers = [header[:40] for found in reader.unknown.values() for header in found if header]
        raise Refused(
            f"{arrival.name} fits no roll layout; describe it in the home's layouts/rolls folder."
            f" Headers seen: {', '.join(headers[:40]) or 'none that is known'}"
        )
    if not reader.counts:
        raise Refused(f"{arrival.name} has headers but no rows")
    take_turn(tx)
    remarks: list[str] = []
    counties = set()
    for file, loads, hint in sorted(loaded, key=lambda each: "properties" not in each[1]):
        for part, load_id, county in _find_counties(tx, file, loads, hint):
            remarks += _place(tx, part, load_id, county, reader.counts[UNREADABLE])
            if part in ("properties", "owners"):
                counties.add(county)
    erase_owners(tx, counties)
    return remarks


def load_roll(
    tx: Tx, arrival: Arrival, reader: RollReader, registry: Registry, now: datetime
) -> Outcome:
    remarks = store_roll(tx, arrival, reader, registry, now)
    if remarks is None:
        return Outcome(status="skipped", reason="a table of the roll that Viska does not use")
    counts, notes = reader.counts, []
    if counts[UNREADABLE]:
        notes.append(
            f"{counts[UNREADABLE]:,} rows have no parcel id or too many cells, and were left out"
        )
    if bad := counts.pop(BAD_VALUES, 0):
        notes.append(f"{bad:,} numbers or dates could not be read, and were left blank")
    if notes:
        message = "; ".join(notes)
        incident = errors.Incident("realestate", ROLL, "unreadable", message, "warning", arrival.id)
        errors.report(tx, incident, now)
    if any(load["inbox_id"] == arrival.id for load in store.list_unplaced(tx)):
        notes.append("it will be used once its county's property file is loaded")
    if others := reader.unknown.keys() - {arrival.name}:
        notes.append(f"no layout fits {', '.join(sorted(others)[:20])}")
    events.count(tx, ROLL, {"roll_rows_loaded": counts.total()}, now)
    return Outcome(dict(counts), reason="; ".join(notes + remarks) or None)


def _load_file(
    tx: Tx, file: RollFile, inbox_id: int, hint: str | None, now: datetime
) -> dict[Part, int]:
    """Store the rows, under no county yet, and give each part's load."""
    loads: dict[Part, int] = {}

    def write(parts: Mapping[Part, list[tuple[Any, ...]]]) -> None:
        for part, batch in parts.items():
            if part not in loads:
                loads[part] = store.open_load(
                    tx, inbox_id, file.name, part, hint, file.tax_year, now
                )
            store.copy_rows(tx, part, loads[part], batch)

    # Postgres indexes one batch while the next is parsed.
    with second_thread(tx) as writer:
        writing: Future[None] = writer.submit(write, {})
        for batch in in_batches(file.rows):
            parts = defaultdict(list)
            for part, values in batch:
                parts[part].append(values)
            writing.result()
            writing = writer.submit(write, parts)
        writing.result()
    if loads:
        store.refresh_statistics(tx, loads)
    return loads


def _place(tx: Tx, part: Part, load_id: int, county: str, left_out: int) -> Iterator[str]:
    """Add the load to its county or let it replace, and say what it left of the stored rows."""
    load, size = store.get_load(tx, load_id), store.count_rows(tx, part, [load_id])
    others, stored = store.measure(tx, part, county, load["tax_year"])
    whole = says_whole(load["sent_as"], load["meta"])
    offered = replacing.Offered(size, whole, load["received_at"], replacing.find_doubt(left_out))
    ruling = replacing.judge(offered, stored)
    store.place_load(tx, part, load_id, county, others, ruling)
    if others and (kept := store.count_rows(tx, part, others)):
        why = ruling.reason or f"to replace them, {HOW_TO_REPLACE}"
        yield f"{kept:,} earlier rows of {county}'s {part} are kept: {why}"


def _find_counties(
    tx: Tx, file: RollFile, loads: Mapping[Part, int], hint: str | None
) -> Iterator[tuple[Part, int, str]]:
    """A property file's county and then, once that is placed, each waiting part's."""
    if "properties" in loads:
        county = file.county or choose_county(store.count_zips(tx, loads["properties"]), hint)
        if not county:
            raise Refused(f"{file.name} has no ZIPs to show its county; put the county in its name")
        if (file.tax_year or 9999) < (newest := store.newest_year(tx, county, "properties")):
            raise Refused(f"{file.name} is the {file.tax_year} roll, and {county} has {newest}")
        for part, load_id in loads.items():
            yield part, load_id, county
    for load in store.list_unplaced(tx):
        part, load_id = load["part"], load["load_id"]
        if county := choose_fitting(store.measure_fit(tx, part, load_id), load["county_hint"]):
            if (load["tax_year"] or 9999) < store.newest_year(tx, county, part):
                store.drop_load(tx, part, load_id)
            else:
                yield part, load_id, county
