"""Scoring, and each command and route of leads and the call list, at 1,000,000 leads."""

import time
from contextlib import ExitStack

from benchmarks.harness import Figure, latencies_ms, new_home, running, scaled, time_command
from viska_pipeline.demo.simulators.rentcast import RentCastSimulator
from viska_pipeline.demo.simulators.tracerfy import TracerfySimulator
from viska_pipeline.demo.simulators.twilio import TwilioSimulator
from viska_pipeline.wiring.realestate.ranking.feature import rescore

LEADS = max(scaled(1_000_000), 50_000)

# Seven counties in blocks, as files arrive. The last has only the weakest leads, so that a filter
# for it finds nothing near the top of the list.
_SEED = """
create temp table seed as
select n, 1 + 7 * (n - 1) / {leads} as place, abs(hashint8(n)) as a, abs(hashint8(-n)) as b
from generate_series(1, {leads}::bigint) as n;

insert into leads (
    lead_id, state, reason, address, street_key, city, state_code, zip, county, owner_name,
    owner_first_name, owner_last_name, owner_kind, phone, lists, beds, baths, sqft, year_built,
    lot_sqft, value_cents, equity_percent, owner_occupied
)
select n, case when a % 5 = 0 then 'prep' else 'master' end, 'seeded', street, upper(street),
    (array['Georgetown', 'Austin', 'Kyle', 'Temple', 'Elgin', 'Bertram', 'Lockhart'])[place], 'TX',
    (78600 + place * 20 + b % 20)::text,
    (array['Williamson', 'Travis', 'Hays', 'Bell', 'Bastrop', 'Burnet', 'Caldwell'])[place],
    given || ' ' || surname, given, surname, 'person',
    case when a % 5 <> 0 then '+1512' || 2000000 + n end,
    case when place = 7 then '{{caldwell roll}}'::text[] else array[
        (array['probate', 'tax delinquent', 'divorce', 'vacant', 'pre-foreclosure'])[1 + b % 5]
    ] || case when a % 9 = 0 then '{{absentee}}'::text[] end
      || case when a % 9973 = 0 then '{{rare}}'::text[] end end,
    case when place < 7 then 1 + a % 6 else 1 end,
    case when place < 7 then 1 + b % 5 / 2.0 else 1 end,
    case when place < 7 then 800 + a % 2800 end, case when place < 7 then 1950 + b % 75 end,
    case when place < 7 then 4000 + b % 9000 end, (150000 + a % 400000) * 100, b % 100, a % 3 > 0
from seed, lateral (
    select n || ' ' || initcap(translate((a % 5000)::text, '0123456789', 'aeroiltnus')) || 'wood '
        || (array['St', 'Dr', 'Ln'])[1 + b % 3] as street,
        (array['Maria', 'John', 'Linda', 'Jose', 'Wei'])[1 + a % 7 % 5] as given,
        case when b % 50 = 0 then 'Garcia'
            else initcap(translate((b % 40000)::text, '0123456789', 'obadekimus')) || 'son' end
            as surname
) as made;

select setval(pg_get_serial_sequence('leads', 'lead_id'), {leads});

insert into lead_phones (lead_id, phone, position, line_type)
select lead_id, phone, 0, 'mobile' from leads where phone is not null
union all
select lead_id, '+1737' || right(phone, 7), 1, 'landline' from leads
where phone is not null and lead_id % 2 = 0;

-- Area code 512 is scrubbed, 737 is not, and one owner in 200 has opted out.
insert into dnc_scrubs values ('+1512', 'national', current_date);
insert into suppressions
select phone, 'opt_out', 'seeded' from leads where phone is not null and lead_id % 200 = 7;
update lead_phones set unusable = 'opted out' where lead_id % 200 = 7;
update leads set phone = null, state = 'prep' where lead_id % 200 = 7;

create table county_buy_box as
select distinct county, 'TX' as state, 'served' as status, 99 as priced_deeds,
    3.0::float8 as beds_low, 4.0::float8 as beds_high, false as beds_weak,
    2.0::float8 as baths_low, 2.5::float8 as baths_high, false as baths_weak,
    1400 as sqft_p25, 2200 as sqft_p75, 1980 as year_built_p25, 2008 as year_built_p75,
    6000 as lot_sqft_p25, 9000 as lot_sqft_p75,
    24000000 as price_p25_cents, 36000000 as price_p75_cents
from leads;

create table zip_buyer_roll as
select zip, county, 'TX' as state, 'b' || n as buyer_key, 'Buyer ' || n as buyer,
    1 + n % 7 as deeds, current_date - n as last_sale_date,
    (2 + n % 3)::float8 as beds_low, 4::float8 as beds_high,
    (1 + n % 2)::float8 as baths_low, 3::float8 as baths_high, 900 + n * 9 as sqft_low,
    1500 + n * 12 as sqft_high
from (select distinct zip, county from leads) as zips, generate_series(1, 100) as n;

analyze;
"""

PAGES = (
    {},
    {"after": 4 << 50},
    {"tier": "T3"},
    {"county": "Caldwell"},
    {"county": "Caldwell", "tier": "T1"},
    {"list": "caldwell roll"},
    {"list": "rare"},
    {"list": "probate", "county": "Hays", "tier": "T2"},
    {"list": "probate", "county": "Caldwell"},
    {"list": "caldwell roll", "county": "Travis"},
    {"search": "garcia"},
    {"search": "maria gar"},
    {"search": "lockhart"},
    {"search": "john", "county": "Caldwell"},
    {"search": "austin lockhart"},
    {"search": "4321"},
    {"search": "nobody"},
    {"search": "512-200-4321"},
)


def seed(app):
    with app.db.connection() as connection:
        connection.execute(_SEED.format(leads=LEADS))


def _time_rescore(app):
    started = time.perf_counter()
    return rescore(app), time.perf_counter() - started


def _time_page(client, query):
    return latencies_ms(lambda _: client.get("/call-list", params=query).raise_for_status(), 5)[0]


def _time_scoring(app):
    timing = time_command(app, "call-list")
    yield Figure(
        f"Score {LEADS:,} leads from nothing", f"{timing.seconds:.1f} s, {timing.peak_mb:.0f} MB"
    )
    with app.db.connection() as connection:
        # Autovacuum would otherwise do this in the middle of a later timing.
        connection.execute("vacuum analyze")
        connection.execute("update leads set vacant = true where lead_id % 1000 = 0")
    for scored, seconds in (_time_rescore(app), _time_rescore(app)):
        yield Figure(f"Rescore {scored:,} changed leads of {LEADS:,}", f"{seconds:.3f} s")


def _time_commands(app, *commands):
    for command in commands:
        words = [app.home / word if "." in word else word for word in command.split()]
        timing = time_command(app, *words)
        rows = f", {timing.output.split()[0]} rows" if words[0] == "export" else ""
        yield Figure(f"`viska {command}`{rows}", f"{timing.seconds:.1f} s")


def _time_routes(app, client):
    times = sorted((_time_page(client, query), str(query)) for query in PAGES)
    (median, _), (worst, which) = times[len(times) // 2], times[-1]
    yield Figure(
        f"A page of `/call-list`, {len(PAGES)} filters and searches, {LEADS:,} leads",
        f"median {median:.0f} ms; slowest {worst:.0f} ms, for {which}",
        "200 ms",
        worst < 200,
    )
    with app.db.connection() as connection:
        query = "select phone from leads where phone is not null order by lead_id limit 20"
        phones = [phone for (phone,) in connection.execute(query)]
    for method, path, body in (
        ("GET", "/tps", lambda n: None),
        ("POST", "/tps", lambda n: {"lead_ids": [n + 1]}),
        ("POST", "/zillow-batch", lambda n: {"lead_ids": [n + 1]}),
        ("POST", "/emailverify", lambda n: {"email": f"{n}@example.com", "bounced": True}),
        ("POST", "/wrong-number", lambda n: {"phone": phones[n]}),
        ("POST", "/wrong-number-resolved", lambda n: {"phone": phones[n], "new_phone": _new(n)}),
        ("POST", "/sourcing", lambda n: {"address": f"{n + 1} Oak St", "zip": "78664"}),
        ("POST", "/fsbo90", lambda n: {"address": f"{n + 1} Oak St", "zip": "78664"}),
    ):

        def call(n, method=method, path=path, body=body):
            client.request(method, path, json=body(n)).raise_for_status()

        yield Figure(f"`{method} {path}`", f"median {latencies_ms(call, 10)[0]:.0f} ms")


def _new(n):
    return f"254555{n:04}"


def _write_files(home):
    rows = (
        f"{n + 1} Elm St,78664,{_new(n + 100)},{'yes' if n % 3 else 'no'}\n" for n in range(100)
    )
    (home / "100-rows.csv").write_text("Address,Zip,Phone,DNC\n" + "".join(rows))
    today = time.strftime("%Y-%m-%d", time.gmtime())
    # One number in eight is listed, and so are as many of the leads.
    listed = (f"512,{number}\n" for number in range(2_000_000, 10_000_000, 8))
    (home / "1000000-lines.txt").write_text(f"National registry {today}\n" + "".join(listed))
    verdicts = (f"737{2_000_000 + n},{'no' if n % 10 else 'yes'}\n" for n in range(100_000))
    (home / "100000-verdicts.csv").write_text(f"Scrub {today}\nPhone,DNC\n" + "".join(verdicts))


def measure():
    with ExitStack() as stack:
        vendors = (TracerfySimulator, RentCastSimulator, TwilioSimulator)
        settings = [stack.enter_context(vendor()).settings() for vendor in vendors]
        app = stack.enter_context(new_home({"fund": False}, *settings))
        seed(app)
        yield from _time_scoring(app)
        _write_files(app.home)
        yield from _time_commands(
            app,
            *("call-list", "why 4321", "wrong-number 512-200-4321", "columns 100-rows.csv"),
            *("ingest leads 100-rows.csv", "listings --limit 3", "prep start --limit 20"),
            *("prep retry --limit 20", "prep backfill --limit 20", "prep status", "prep stop"),
            *(f"export {kind} --out {kind}.csv" for kind in ("calls", "mail", "ghl")),
            "export calls --limit 1000 --out calls.xlsx",
            "export calls --limit 50000 --out calls.xlsx",
        )
        with running(app, "serve", "gateway") as (_, client):
            yield from _time_routes(app, client)
        yield from _time_commands(
            app, "ingest dnc 1000000-lines.txt", "ingest dnc 100000-verdicts.csv"
        )
