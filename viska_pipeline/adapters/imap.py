"""An IMAP mailbox, opened read-only: no message is marked, moved or deleted."""

import re
import ssl
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, timedelta

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.core.settings import reveal
from viska_pipeline.fund.research.settings import ImapSettings
from viska_pipeline.fund.research.sources import MAX_MESSAGE_BYTES, Gone, Letter, Letters

_TIMEOUT_SECONDS = 20
_PAGE_MESSAGES = 50
_PAGE_BYTES = 20 * 2**20
# RFC 5530's codes for a refusal that is no fault of the password.
_PASSING = re.compile(r"\[(?:UNAVAILABLE|INUSE|LIMIT|SERVERBUG)\]", re.I)


class ImapMailbox:
    interval = timedelta(minutes=1)

    def __init__(self, settings: ImapSettings) -> None:
        self.source = f"imap:{settings.host}/{settings.mailbox}"
        self._settings = settings

    def read_after(self, position: str | None) -> Letters:
        """A position is `VALIDITY:UID`. With new numbers or another account, it starts again."""
        with self._open() as (client, validity):
            known, _, number = (position or "").partition(":")
            last = int(number) if known == validity else 0
            # `n:*` names the last message even when its UID is below n.
            waiting = sorted(uid for uid in client.search(["UID", f"{last + 1}:*"]) if uid > last)
            sizes = client.fetch(waiting[:_PAGE_MESSAGES], ["RFC822.SIZE"])
            page, room = [], _PAGE_BYTES
            for uid in waiting[:_PAGE_MESSAGES]:
                if room > 0:
                    page.append(uid)
                    room -= sizes.get(uid, {}).get(b"RFC822.SIZE", 0)
            letters = _read(client, validity, page)
        # The position must not pass it. If it was only expunged, the next search leaves it out.
        if len(letters) < len(page):
            raise Transient("the mail server listed a message, and then did not give it")
        return Letters(letters, f"{validity}:{max(page, default=last)}", len(waiting) > len(page))

    def fetch(self, locator: str) -> bytes:
        known, _, uid = locator.partition(":")
        with self._open() as (client, validity):
            letters = _read(client, validity, [int(uid)]) if known == validity else []
        if not letters:
            raise Gone("the message is no longer in the mailbox")
        return letters[0].content

    @contextmanager
    def _open(self) -> Iterator[tuple[IMAPClient, str]]:
        given, user = self._settings, self._settings.username or ""
        try:
            trust = ssl.create_default_context(cafile=given.ca_file)
            options = {"ssl": given.security == "tls", "timeout": _TIMEOUT_SECONDS}
            with IMAPClient(given.host, given.port, ssl_context=trust, **options) as client:
                client.normalise_times = False
                if given.security == "starttls":
                    client.starttls(trust)
                client.login(user, reveal(given.password))
                if not client.folder_exists(given.mailbox):
                    raise Refused(f"the mail account has no mailbox {given.mailbox}")
                validity = client.select_folder(given.mailbox, readonly=True)[b"UIDVALIDITY"]
                # Two accounts on one server can have the same UIDVALIDITY.
                yield client, f"{validity}-{zlib.crc32(user.encode()):x}"
        except (LoginError, UnicodeEncodeError) as fault:
            # The client reports a connection that drops during the login as a failed login.
            if _PASSING.search(str(fault)) or isinstance(fault.__context__, IMAPClientAbortError):
                raise Transient("the mail server cannot take a login just now") from None
            raise Refused("the mail server refuses the user name or password") from None
        except ssl.SSLCertVerificationError:
            raise Refused("the mail server's certificate cannot be verified") from None
        except (OSError, IMAPClientError) as fault:
            raise Transient(f"the mail server did not answer ({type(fault).__name__})") from None


def _read(client: IMAPClient, validity: str, uids: list[int]) -> list[Letter]:
    # One byte past the limit is enough for the handler to refuse an oversized message by name.
    fetched = client.fetch(uids, ["INTERNALDATE", f"BODY.PEEK[]<0.{MAX_MESSAGE_BYTES + 1}>"])
    return [
        Letter(f"{validity}:{uid}", content, parts[b"INTERNALDATE"].astimezone(UTC))
        for uid, parts in sorted(fetched.items())
        if (content := parts.get(b"BODY[]<0>", parts.get(b"BODY[]"))) is not None
    ]
