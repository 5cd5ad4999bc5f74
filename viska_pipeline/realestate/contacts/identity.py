"""Who somebody is, as far as a request or the CRM says."""

from dataclasses import dataclass
from typing import Self

from viska_pipeline.core.faults import Refused


@dataclass(frozen=True)
class Identity:
    """Whatever is known of who somebody is. Phones are E.164 and emails lower case."""

    crm_id: str | None = None
    phone: str | None = None
    email: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    do_not_disturb: bool = False
    """They asked the CRM not to be contacted."""

    def require_known(self) -> Self:
        if not (self.crm_id or self.phone or self.email):
            raise Refused("no contact: give `contactId`, `contact_id`, `phone` or `email`")
        return self
