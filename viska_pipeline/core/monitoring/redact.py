"""Keeps secrets and contact details out of logs, error rows and run metadata."""

import logging
import re
import traceback
from urllib.parse import quote, quote_plus

from viska_pipeline.core.faults import ViskaError

MAX_MESSAGE_CHARS = 2000

_secrets: set[str] = set()
MARK = "[forgotten]"
"""What stands where a forgotten person's details were."""

_URL_PASSWORD = re.compile(r"(?<=://)[^\s/@:]*:[^\s/@]+@")
_WEB_ADDRESS = re.compile(r"https?://[^/?]*(?P<rest>.*)")
_BASIC_LOGIN = re.compile(r"(?<=Basic )[\w+/]{20,}=*")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
_PHONE = re.compile(r"(?<![\w.-])(?:\+?1[ .-]?)?\(?[2-9]\d\d\)?[ .-]?\d{3}[ .-]?\d{4}(?![\w-])")


def hide(secret: str) -> None:
    """Mask this value from now on, also as a vendor might repeat it.

    Very short ones would mask ordinary words too.
    """
    if len(secret) >= 6:
        _secrets.update({secret, quote(secret), quote_plus(secret), secret.replace("/", "\\/")})
    if address := _WEB_ADDRESS.fullmatch(secret):
        _secrets.update(re.findall(r"[^/?&=]{10,}", address["rest"]))


def plain(text: str) -> str:
    """The text as Postgres can hold it: without NULs or lone surrogates."""
    return text.replace("\x00", "\ufffd").encode(errors="replace").decode()


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    text = _URL_PASSWORD.sub("[secret]@", plain(text[:MAX_MESSAGE_CHARS]))
    text = _BASIC_LOGIN.sub("[secret]", text)
    return _PHONE.sub("[phone]", _EMAIL.sub("[email]", text))


def describe(fault: BaseException) -> str:
    """One safe line. Drivers and validators put the offending row on their later lines."""
    if isinstance(fault, ViskaError):
        return redact(str(fault))
    first_line = str(fault).partition("\n")[0]
    return redact(f"{type(fault).__name__}: {first_line}")


def log_fault(where: str, fault: BaseException) -> None:
    """Log a fault, with its stack unless it was raised on purpose."""
    frames = [] if isinstance(fault, ViskaError) else traceback.format_tb(fault.__traceback__)
    logging.getLogger("viska").error(f"{where}: {describe(fault)}\n{''.join(frames)}".rstrip())
