-- `S East Loop 410` now has the key of `SE Loop 410`. Two leads that it would join stay as they are.
create function pg_temp.join_directions(key text) returns text language sql immutable
return regexp_replace(key, '^(\S+ [NS]) ([EW] LOOP \d)', '\1\2');

update leads set street_key = pg_temp.join_directions(street_key)
where street_key ~ '^\S+ [NS] [EW] LOOP \d' and not exists (
    select from leads as other
    where other.street_key = pg_temp.join_directions(leads.street_key) and other.zip = leads.zip
);

update roll_properties set street_key = pg_temp.join_directions(street_key)
where street_key ~ '^\S+ [NS] [EW] LOOP \d';

update cutover_marks set street_key = pg_temp.join_directions(street_key)
where street_key ~ '^\S+ [NS] [EW] LOOP \d' and not exists (
    select from cutover_marks as other
    where other.street_key = pg_temp.join_directions(cutover_marks.street_key)
        and other.mark = cutover_marks.mark and other.zip is not distinct from cutover_marks.zip
);

drop function pg_temp.join_directions;
