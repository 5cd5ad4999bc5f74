"""One call of every command and route, each of which must succeed.

`{name}` is looked up just before the call. A line that starts with `~` only sets the next one up:
it is a command, or SQL if it is in capitals, and is neither timed nor judged.
"""

LOOKUPS = {
    "lead": "SELECT min(lead_id) FROM leads WHERE address LIKE '1418 Larkspur%'",
    "phone": "SELECT max(phone) FROM master WHERE phone NOT IN (SELECT phone FROM wrong_numbers)",
    "wronged": "SELECT lead_id FROM wrong_numbers ORDER BY trip_id DESC LIMIT 1",
    "post": "SELECT max(post_id) FROM posts",
    "draft": "SELECT min(draft_id) FROM outreach",
    "pull": "SELECT min(pull_id) FROM deed_pulls",
    "parcel": "SELECT min(parcel_id) FROM okf_parcels WHERE status <> 'deprecated'"
    " AND source = 'alder-finch'",
    "parked": "SELECT max(id) FROM inbox WHERE status = 'parked'",
    "incident": "SELECT max(id) FROM obsidian_error_handler WHERE status = 'OPEN'",
    "message": "SELECT max(id) FROM outbox WHERE status IN ('queued', 'held')",
    "contact": "SELECT min(crm_id) FROM contacts",
    "event": "SELECT event_id FROM bookings ORDER BY starts_at DESC LIMIT 1",
    "yesterday": "SELECT current_date - 1",
    "soon": "SELECT to_char(current_date + 3 + (SELECT count(*)::int FROM bookings),"
    " 'YYYY-MM-DD\"T\"11:00')",
    "filing": "SELECT min(filing_id) FROM lis_pendens WHERE status = 'complete'",
    "chat_order": "SELECT max(id) FROM inbox WHERE kind = 'telegram'",
    "sent_text": "SELECT min(id) FROM outbox WHERE channel = 'sms'",
    "outcome": "SELECT max(outcome_id) FROM call_outcomes",
    "text": "SELECT max(id) FROM outbox WHERE channel = 'sms' AND status IN ('queued', 'held')",
    "doubted": "SELECT phone FROM doubts WHERE decision IS NULL ORDER BY doubt_id DESC",
    "other_parcel": "SELECT max(parcel_id) FROM okf_parcels WHERE status <> 'deprecated'"
    " AND source <> 'alder-finch'",
    "newest_file": "SELECT max(id) FROM inbox WHERE kind = 'leads' AND status = 'done'",
    "blob": "SELECT blob FROM inbox WHERE kind = 'leads' AND name ~ 'csv$' ORDER BY id DESC",
    "figure": "SELECT parcel_id || '/' || path FROM okf_figures",
    "document": "SELECT deal_id || '/documents/' || document_id FROM deal_documents",
    "new": "SELECT 1000 + max(id) % 9000 FROM inbox",
}

# These run until they are stopped, wait for a person, download a model, or need another home.
UNTIMED = ("up", "dev", "serve", "login", "embeddings", "demo", "restore")

# Run in the home, beside the files of `samples.write`.
COMMANDS = """
init
~sources off hays-trustee-sale
~sources off bell-trustee-sale
doctor
console
prompts
sql "SELECT count(*) FROM leads"
why 1418 Larkspur Bend
why {parcel}
columns "samples/absentee owners.csv"
cutover preview samples/inherited.csv
ingest leads samples/inherited.csv
ingest leads survey/leads.csv
undo {newest_file} --yes
mappings
ingest flex survey/whole.xml
~ingest flex survey/filtered.xml
book held
book reject {parked}
~ingest flex survey/filtered.xml
book accept {parked}
old-tables {database} old-{new} --book-schema old_book
inbox
~UPDATE inbox SET status = 'parked' WHERE id = {chat_order}
inbox retry {parked}
errors
~UPDATE inbox SET status = 'parked' WHERE id = {chat_order}
~INSERT INTO incident_items VALUES ({incident}, 'inbox', {chat_order})
errors retry {incident}
~ingest flex survey/unreadable.xml
errors close {incident} --note surveyed
inbox dismiss {parked}
outbox
~UPDATE outbox SET status = 'held', finished_at = NULL WHERE id = {sent_text}
reword {text} Hello
outbox approve {text}
~UPDATE outbox SET status = 'unknown' WHERE id = {text}
outbox resolve {sent_text} --sent
disarm sms
arm sms
health
brief
funnel
buyers box Williamson
buyers ranking
buyers review
buyers place {post} 78664
buyers propose
buyers proposals
buyers decline Bell
buyers approve Williamson
buyers draft Williamson
buyers drafts
buyers mark {draft} sent
deeds pulls
deeds approve {pull}
~UPDATE deed_pulls SET status = 'replaced' WHERE pull_id = {pull}
deeds decline {pull}
deeds approve {pull}
sources
sources try bexar-trustee-sale
sources off bexar-trustee-sale
sources on bexar-trustee-sale --yes
filings list
filings correct {filing} --amount {new}
filings changes
filings reread {filing}
candidates
prep status
prep start --limit 5
prep retry --limit 5
prep backfill --limit 5
prep stop
listings --limit 5
call-list
call-list Larkspur
export calls --out calls-{new}.csv
export mail --out mail-{new}.csv
export ghl --out ghl-{new}.csv
cap 2 2
contact show 512-555-0171
contact takeover 512-555-0171
contact release 512-555-0171
contact consent 512-556-{new} --source form
contact opt-out 512-557-0101
contact opt-in 512-557-0101 --source letter
contact held
contact decide {doubted} clear
wrong-number 512-558-{new}
call brief {lead}
call slots
call book {lead} {soon}
call outcome {lead} no_answer
call withdraw {lead} no_answer
call coach
outbox cancel {message}
book accounts
book pull
book retire U7700001
book reinstate U7700001
gate flex
mail skipped
mail take desk@survey.example
mail senders
mail drop desk@survey.example
search idle ships
parcel export parcels-out
parcel check parcels-out
parcel verify {parcel}
parcel revise {parcel}
signals correct {parcel} --subject HLCN --rating Sell
signals withdraw {parcel}
signals report
signals check
signals pin {yesterday}
signals unpin {yesterday}
signals themes
signals watchlist
signals watch ZZZZ
signals unwatch ZZZZ
parcel supersede {other_parcel} {parcel}
gates
~DELETE FROM jv_signals WHERE ctid = (SELECT max(ctid) FROM jv_signals)
gates accept jv_signals --note surveyed
run build_funnel
backup ../backup-{new}.tar
forget 512-555-0163 --yes
"""

_COUNTY = '"county": "Williamson", "state": "TX"'
_SELLER = '"contact_id": "{contact}"'
_EVENT = '{"workflow": "survey", "sensor": "calls"}'
_LEADS = '{"rows": [{"Address": "{new} Survey St", "Zip": "78664", "Owner": "Ann Lee"}]}'
_FILINGS = (
    '{"source": "williamson-trustee-sale", "rows": [{"Recorded Date": "{yesterday}",'
    ' "Doc Number": "S-{new}", "Grantor": "LEE ANN"}]}'
)
_ANGRY = (
    '{"contact_id": "survey-{new}", "phone": "512-563-{new}",'
    ' "body": "You people have some nerve. I have had enough of this"}'
)
_UPDATE = '{"update_id": {new}, "message": {"chat": {"id": 5000000001}, "text": "/help"}}'
_PORTAL = (
    '{"url": "https://bell.tx.publicsearch.us/results", "tables": [[["Recorded Date", "Doc Number",'
    ' "Doc Type", "Grantor"], ["{yesterday}", "P-{new}", "LIS PENDENS", "ROE JO"]]]}'
)

ROUTES = f"""
GET /healthz
GET /inbox/1
POST /intake-event {_EVENT}
POST /Count {_EVENT}
POST /report-error {{"workflow": "survey", "message": "a test"}}
POST /telegram {_UPDATE}
POST /files/leads Address,Zip
POST /sourcing {_LEADS}
POST /fsbo90 {_LEADS}
POST /write {_FILINGS}
POST /write-processing {_FILINGS}
POST /portal-results {_PORTAL}
POST /fb-capture {{"url": "https://example.com/{{new}}", "post": {{"text": "House in 78664"}}}}
GET /post-review
POST /post-review {{"post_id": {{post}}, "zip": "78664"}}
POST /buyer-intel-propose {{}}
GET /proposals
POST /proposals {{{_COUNTY}, "action": "approve"}}
POST /buyer-intel-message {{{_COUNTY}}}
GET /buyer-drafts
POST /buyer-drafts {{"draft_id": {{draft}}, "status": "sent"}}
GET /zip-county?zip=78664
GET /county-buy-box?county=Williamson&state=TX
GET /zip-ranking
POST /zip-ranking {{{_COUNTY}, "rows": [{{"zip": "78664", "count": {{new}}}}]}}
GET /zip-status?zip=78664
POST /zip-status {{"zip": "78634", "status": "queued"}}
POST /operator-score {{"zip": "78664", "score": 9}}
POST /zip-buyers {{"zip": "78634", "rows": [{{"buyer": "Ann Lee", "address": "{{new}} Elm St"}}]}}
GET /deed-pulls
POST /deed-pulls {{"pull_id": {{pull}}, "action": "approve"}}
POST /jv-signals {{"comments": [{{"author": "Ike", "text": "Happy to JV {{new}}"}}]}}
POST /community-comments {{}}
GET /tps
POST /tps {{"limit": 5}}
POST /zillow-batch {{"limit": 5}}
POST /emailverify {{"email": "ann{{new}}@example.com"}}
POST /wrong-number {{"phone": "{{phone}}"}}
POST /wrong-number-resolved {{"lead_id": {{wronged}}, "new_phone": "512-560-{{new}}"}}
GET /call-list
POST /import-cap {{"textable": 250, "landline": 250}}
POST /calling_all_leads {{}}
POST /consent {{"phone": "512-561-{{new}}", "source": "form"}}
POST /opt-out {{"contact": "512-562-0101"}}
POST /opt-in {{"contacts": ["512-562-0101"], "source": "letter"}}
POST /outbound {{{_SELLER}}}
POST /inbound-text {{{_SELLER}, "message": {{"body": "Is it {{new}}?"}}}}
POST /couriernet {{{_SELLER}, "message": {{"body": "Is it {{new}}?"}}}}
POST /inbound-text {_ANGRY}
POST /followup-generator {{{_SELLER}, "track": "A", "channel": "email"}}
POST /inbound-call-notify {{{_SELLER}, "phone": "+15125550171"}}
POST /due-diligence {{"lead_id": {{lead}}}}
POST /ghl-call-ext {{{_SELLER}, "transcript": "Seller: Hello {{new}}"}}
POST /call-outcome {{"lead_id": {{lead}}, "outcome": "no_answer"}}
POST /call-outcome/withdraw {{"outcome_id": {{outcome}}}}
POST /coach-primer {{}}
POST /cipher {{}}
POST /scheduling/free-slots {{}}
POST /scheduling/get-events {{}}
POST /scheduling/create-event {{"start": "{{soon}}"}}
POST /scheduling/update-event {{"event_id": "{{event}}", "title": "Visit"}}
POST /scheduling/delete-event {{"event_id": "{{event}}"}}
GET /funnel
POST /flex-pull {{}}
GET /dropbox?challenge=x
POST /dropbox {{}}
"""

UNLINKED_PAGES = (
    "/sign-in",
    "/arrivals/{newest_file}/undo",
    "/import/columns/{blob}?name=list.csv",
    "/fund/parcels/{figure}",
    "/deals/{document}",
)
