-- Some districts put the house on the parcel's own row, and Dallas puts the values apart.
alter table roll_properties add column year_built integer, add column beds integer;
comment on column roll_properties.year_built is 'When the district has no table of buildings.';
comment on column roll_properties.beds is 'When the district has no table of buildings.';

alter table roll_loads drop constraint roll_loads_part_check,
add check (part in ('properties', 'owners', 'buildings', 'land', 'values'));

create table roll_values (
    load_id integer not null,
    link text collate "C" not null,
    value_cents bigint,
    assessed_cents bigint,
    state_class text
);
create index roll_values_link on roll_values (link);
comment on table roll_values is 'One row per parcel, for a district that lists its values apart.';
comment on column roll_values.load_id is 'The file that it came in.';
comment on column roll_values.link is 'The id that joins the tables of one roll.';
comment on column roll_values.value_cents is 'The market value.';
comment on column roll_values.assessed_cents is 'The value that is taxed.';
comment on column roll_values.state_class is 'The property class of the Texas Comptroller.';

create or replace view appraisal_roll as
select l.county, p.parcel_id, p.address, p.city, p.zip, p.legal_description,
    coalesce(o.confidential, false) as confidential, o.owner_names, o.mailing_address,
    o.mailing_city, o.mailing_state, o.mailing_zip,
    not (o.homestead or coalesce(p.street_key = any(o.mailing_keys), false))
    and nullif(o.mailing_address is not null and p.street_key is not null, false) as absentee,
    coalesce(p.state_class, g.state_class, v.state_class) as state_class,
    coalesce(p.value_cents, v.value_cents) as value_cents,
    coalesce(p.assessed_cents, v.assessed_cents) as assessed_cents,
    coalesce(b.sqft, p.sqft) as sqft, coalesce(g.lot_sqft, p.lot_sqft) as lot_sqft,
    coalesce(b.year_built, p.year_built) as year_built, coalesce(b.beds, p.beds) as beds,
    p.deed_date, p.link, p.parcel_key, p.geo_key, p.street_key, p.legal_key
from roll_properties as p
inner join roll_loads as l using (load_id)
left join lateral (
    select bool_or(confidential) as confidential, bool_or(homestead) as homestead,
        array_remove(array_agg(owner_name), null) as owner_names,
        (array_agg(mailing_address))[1] as mailing_address,
        (array_agg(mailing_city))[1] as mailing_city,
        (array_agg(mailing_state))[1] as mailing_state,
        (array_agg(mailing_zip))[1] as mailing_zip,
        array_agg(mailing_key) as mailing_keys
    from roll_owners inner join roll_loads using (load_id)
    where link = p.link and county = l.county
) as o on true
left join lateral (
    select max(sqft) as sqft, min(year_built) as year_built, max(beds) as beds
    from roll_buildings inner join roll_loads using (load_id)
    where link = p.link and county = l.county
) as b on true
left join lateral (
    select max(lot_sqft) as lot_sqft, min(state_class) as state_class
    from roll_land inner join roll_loads using (load_id)
    where link = p.link and county = l.county
) as g on true
left join lateral (
    select max(value_cents) as value_cents, max(assessed_cents) as assessed_cents,
        min(state_class) as state_class
    from roll_values inner join roll_loads using (load_id)
    where link = p.link and county = l.county
) as v on true;
