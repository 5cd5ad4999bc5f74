create index okf_parcels_lead on okf_parcels
    using gin (to_tsvector('english', title || ' ' || description));

-- Lists walk the first. A search filters thousands of matches through the second, not the table.
create index okf_parcels_newest on okf_parcels ((coalesce(published, report_date)) desc, parcel_id)
    where status = 'stable';
create index okf_parcels_filters on okf_parcels (parcel_id)
    include (source, source_kind, published, report_date) where status = 'stable';
