"""Three lead lists and a scraper's post become one lead per property."""

from viska_pipeline.demo.county_samples import workbook
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.realestate.leads import corrections

_VENDOR_LIST = """\
Absentee owners - Williamson and Travis,,,,,,,,,,,,,
,,,,,,,,,,,,,
Property Address,City,Zip,Owner,Beds,Baths,Sq Ft,Year Built,Est. Value,Est. Equity,MLS Status,\
Phone 1,Phone 1 Type,Phone 1 DNC
412 Larkspur Bend,Round Rock,78664,Dana Whitlock,3,2,"1,540",1996,"$289,000","$171,000",,\
(512) 555-0111,Mobile,No
1880 County Road 110,Georgetown,78626,Ruben Alcott,3,2,"1,710",2001,"$325,000","$240,000",Expired,\
512-555-0112,Landline,No
905 W Juniper St,Austin,78704,Irene Vasquill,2,1,980,1954,"$515,000","$515,000",,\
512-555-0113,Mobile,Yes
77 Quarry Cove Unit A,Leander,78641,Theo Marbury,2,2,"1,020",2008,"$214,000","$60,000",,\
512-555-0114,Mobile,
77 Quarry Cove Unit B,Leander,78641,Opal Marbury,2,2,"1,020",2008,"$214,000","$98,000",,,,
2301 Sagebrush Trail,Pflugerville,78660,Felix Orrin,4,2.5,"2,260",2005,"$398,000","$120,000",\
Active,512-555-0116,Mobile,No
58 Pecan Hollow Dr,Round Rock,78665,Okafor, Ada,3,2,"1,480",1999,"$276,000","$150,000",,\
512-555-0117,Mobile,No
"""

_TAX_HEADERS = "Quick Ref,Tax Year,Fee Balance,Owner Name,Situs Address"
_TAX_ROLL = [
    ("R700101", 2024, 3120.55, "ALCOTT RUBEN ETUX NELL", "1880 CR 110 GEORGETOWN 78626"),
    ("R700101", 2025, 3388.10, "ALCOTT RUBEN ETUX NELL", "1880 CR 110 GEORGETOWN 78626"),
    ("R700102", 2025, 2410.00, "PRUITT HAZEL ESTATE", "316 MILL RACE LN TAYLOR 76574"),
    ("R700103", 2025, 388.42, "DUNMORE LAND HOLDINGS LLC", "FM 972"),
]

_MAILING_LIST = """\
Owner,Address,City,Zip
Dana Whitlock,10 Postbox Row,Dallas,75201
Ruben Alcott,20 Postbox Row,Houston,77002
"""

_SCRAPED = [
    {"address": "905 JUNIPER ST W, Austin, TX 78704-1182", "phone": "512.555.0118"},
    {"address": "640 Bluestem Way", "zip": 78640, "owner": "Marta Quillen"},
]


def _land(stage: Stage) -> None:
    slip = stage.ingest("leads", "mailing addresses.csv", _MAILING_LIST.encode())
    stage.undo("Mailing addresses are imported as houses.", slip.id)
    stage.upload("leads", "absentee owners.csv", _VENDOR_LIST.encode())
    roll = workbook(_TAX_HEADERS, _TAX_ROLL, stage.app.now().date())
    stage.upload("leads", "williamson delinquent.xlsx", roll)
    stage.post("/fsbo90", {"rows": _SCRAPED})
    stage.say("A vendor's list, a county's tax workbook and a scraper's rows are stored.")


def _set_aside_and_restore(stage: Stage) -> None:
    query = "select * from leads where address = '640 Bluestem Way'"
    for done, act in (("set aside", corrections.set_aside), ("restored", corrections.restore)):
        stage.app.db.transact(act, stage.rows(query)[0]["lead_id"], stage.app.now())
        stage.say(f"640 Bluestem Way is {done}, and goes to {stage.rows(query)[0]['state']}.")


def _report(stage: Stage) -> None:
    arrivals = "select * from inbox where kind in ('leads', 'sourcing') and rows_in > 0 order by id"
    for arrival in stage.rows(arrivals):
        doors = ", ".join(f"{count} {door}" for door, count in arrival["rows"].items() if count)
        stage.say(f"{arrival['name']}: {arrival['rows_in']} rows in; {doors}.")
    for lead in stage.rows("select * from leads where cardinality(lists) > 1 order by lead_id"):
        stage.say(f"{lead['address']} is one lead, stacked on {' and '.join(lead['lists'])}.")
    for lead in stage.rows("select * from error order by lead_id"):
        stage.say(f"Row {lead['line']} of {lead['source']} is kept whole: {lead['reason']}")
    _set_aside_and_restore(stage)
    stage.say('Ask for any lead\'s story with: viska why "1880 County Road 110"')


CHAPTER = Chapter(20, "realestate", "Lead lists", before=_land, after=_report)
