"""Twilio Lookup. `vendor` is rooted at the account, for its balance and usage."""

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.adapters.lookups import Lookup
from viska_pipeline.core.settings import reveal
from viska_pipeline.realestate.enrichment.settings import TwilioSettings
from viska_pipeline.realestate.enrichment.vendors import ErrorInAnswer, LineFacts

# Twilio has nothing on the number: it is unassigned, or out of coverage. Nothing has gone wrong.
_NO_DATA = (60600, 60607, 60610)


class Twilio(Lookup):
    def __init__(self, given: TwilioSettings) -> None:
        account = f"{given.url.rstrip('/')}/2010-04-01/Accounts/{given.account_sid}"
        self.vendor = Vendor("Twilio", account, auth=(given.account_sid, reveal(given.auth_token)))
        self._numbers = f"{given.lookup_url.rstrip('/')}/v2/PhoneNumbers"

    def look_up(self, phone: str) -> LineFacts:
        fields = {"Fields": "line_type_intelligence"}
        answer = self.ask("GET", f"{self._numbers}/{phone}", params=fields)
        with self.reading():
            line = answer.get("line_type_intelligence") or {}
            if answer["valid"] and line.get("error_code") not in (None, *_NO_DATA):
                raise ErrorInAnswer(f"Twilio answered 200 with error {line['error_code']}")
            return LineFacts(valid=answer["valid"], type=line.get("type"))
