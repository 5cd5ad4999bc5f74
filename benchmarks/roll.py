"""Loading a county's roll of 500,000 parcels, and matching filings against it."""

import json
import random
import time

from benchmarks.harness import Figure, new_home, scaled, time_command
from viska_pipeline.demo.filing_samples import (
    House,
    orion_tables,
    pacs_detail,
    pacs_property,
    write_csv,
)

PARCELS = scaled(500_000)
FILINGS = scaled(10_000)
_PIECE = 10_000
_SYLLABLES = [a + b for a in "BCDFGHKLMNPRSTVZ" for b in ("AL", "EN", "IR", "OS", "UM", "ARD")]


def _word(number):
    rest, last = divmod(number, len(_SYLLABLES))
    return _SYLLABLES[last] + (_word(rest - 1) if rest else "")


def _house(number):
    """Plats of 100 lots. Names are drawn with repeats, so some owners have namesakes."""
    draw = random.Random(number)
    plat, place = divmod(number, 100)
    owner = f"{_word(100 + draw.randrange(40_000))} {_word(100 + draw.randrange(150))}"
    legal = f"{_word(100 + plat // 4)} OAKS SEC {plat % 4 + 1}, BLOCK {'ABCD'[place % 4]}"
    street = f"{100 + place} {_word(100 + plat)} DR"
    return House(number + 1, owner, street, f"{legal}, LOT {place // 4 + 1}")


def _load(app, layout, paths):
    timing = time_command(app, "ingest", "roll", *paths, "--json")
    assert sum(r["rows"].get("parcels", 0) for r in json.loads(timing.output)) == PARCELS
    megabytes = sum(path.stat().st_size for path in paths) / 2**20
    return Figure(
        f"{layout} roll, {PARCELS:,} parcels ({megabytes:,.0f} MB)",
        f"{timing.seconds:.0f} s ({timing.cpu_seconds:.0f} s CPU), {timing.peak_mb:.0f} MB",
        "under 500 MB",
        timing.peak_mb < 500,
    )


def _match(app):
    houses = [_house(number) for number in random.Random(1).sample(range(PARCELS), FILINGS)]
    rows = (
        (n, "LIS PENDENS", "EXAMPLE BANK", house.owner, house.legal if n % 2 else "")
        for n, house in enumerate(houses, 1)
    )
    path = app.home.parent / "williamson.csv"
    path.write_bytes(write_csv("Doc Number,Doc Type,Grantor,Grantee,Legal Description", rows))
    timing = time_command(app, "ingest", "filings", path)
    query = "select instrument_number::int, address from lis_pendens where status = 'complete'"
    with app.db.connection() as connection:
        found = connection.execute(query).fetchall()
    wrong = sum(not address.upper().startswith(houses[n - 1].street) for n, address in found)
    yield Figure(
        f"{FILINGS:,} index rows to leads, half by legal description and half by name",
        f"{timing.seconds:.1f} s ({timing.cpu_seconds:.1f} s CPU); {len(found):,} placed,"
        f" {wrong} wrongly",
        "none wrongly",
        not wrong,
    )
    house = _house(PARCELS // 3)
    row = (FILINGS + 1, "LIS PENDENS", house.owner, house.legal)
    path.write_bytes(write_csv("Doc Number,Doc Type,Grantee,Legal Description", [row]))
    app.inbox.process(app.inbox.add_file("filings", path))
    path.write_bytes(write_csv("Doc Number,Doc Type,Grantee", [(FILINGS + 2, "LP", house.owner)]))
    started = time.perf_counter()
    app.inbox.process(app.inbox.add_file("filings", path))
    spent = 1000 * (time.perf_counter() - started)
    yield Figure("One more filing to its lead, in a running process", f"{spent:.0f} ms")


def _write_harris(path):
    """One table with the owner on the parcel's row, and the columns that Viska does not read."""
    headers = "acct yr mailto mail_addr_1 mail_city mail_state mail_zip str_num str str_sfx"
    headers += " site_addr_2 site_addr_3 yr_impr bld_ar land_ar tot_mkt_val new_own_dt lgl_1"
    unread = [f"other_{number}" for number in range(50)]
    with path.open("w") as file:
        print(*headers.split(), *unread, sep="\t", file=file)
        for house in map(_house, range(PARCELS)):
            owner = (house.owner, house.street, "HOUSTON", "TX", 77033)
            place = (*house.street.split(), "HOUSTON", 77033)
            facts = (1998, 1650, house.lot_sqft, house.value, "03/02/1994", house.legal)
            row = (f"{house.number:013}", 2026, *owner, *place, *facts)
            file.write("\t".join(map(str, row)) + "\t100" * len(unread) + "\n")


def measure():
    with new_home() as app:
        paths = [app.home.parent / name for name in ("PROP.TXT", "IMP_DET.TXT")]
        with paths[0].open("wb") as properties, paths[1].open("wb") as details:
            for house in map(_house, range(PARCELS)):
                properties.write(pacs_property(house))
                details.write(pacs_detail(house))
        yield _load(app, "PACS", paths)
        yield from _match(app)
    with new_home() as app:
        # In pieces, because a command's peak memory counts its parent's.
        for first in range(0, PARCELS, _PIECE):
            houses = list(map(_house, range(first, min(first + _PIECE, PARCELS))))
            for name, content in orion_tables(houses).items():
                with (app.home.parent / name).open("ab") as file:
                    file.write(content.partition(b"\n")[2] if first else content)
        yield _load(app, "Orion", sorted(app.home.parent.glob("*.csv")))
    with new_home() as app:
        _write_harris(path := app.home.parent / "real_acct.txt")
        yield _load(app, "Harris", [path])
