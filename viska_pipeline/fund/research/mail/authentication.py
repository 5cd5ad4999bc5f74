"""Whether the servers that carried a message found its From address false. No DNS is asked."""

import re
from collections.abc import Iterable

_ASIDE = re.compile(r'"(?:[^"\\]|\\.)*"|\([^()]*\)')
_RESULT = re.compile(r"\s*(dmarc|compauth|dkim|spf)\s*=\s*(\w+)")
_DOMAIN = re.compile(r"(?:header\.[di]|smtp\.mailfrom)\s*=\s*(?:\S*@)?([\w.-]+)")
_FAILED = ("fail", "softfail")


def has_failed(results: Iterable[str], received_spf: Iterable[str], host: str) -> bool:
    """`results` are the Authentication-Results headers, and `host` is the From address's.

    A forger can add a header, so a pass excuses only a failure that stands in the same one.
    """
    headers = [_read(header) for header in results]
    if any(_is_failure(header, host) for header in headers):
        return True
    is_repeated = any(
        method == "spf" and result in _FAILED for header in headers for method, result, _ in header
    )
    return not is_repeated and any(each.lower().startswith(_FAILED) for each in received_spf)


def _read(header: str) -> list[tuple[str, str, str]]:
    """Each method with its result, and the domain that it tested."""
    # Twice, for a comment inside a comment.
    clauses = _ASIDE.sub("", _ASIDE.sub("", header[:10_000].lower())).split(";")
    return [
        (found[1], found[2], next(iter(_DOMAIN.findall(clause)), ""))
        for clause in clauses
        if (found := _RESULT.match(clause))
    ]


def _is_failure(header: list[tuple[str, str, str]], host: str) -> bool:
    failed = {method for method, result, _ in header if result in _FAILED}
    if failed & {"dmarc", "compauth"}:
        return True
    # Automatic forwarding breaks SPF, and a mailing list breaks DKIM, but the other then holds.
    return bool(failed) and not any(
        result == "pass" and (method == "dmarc" or _is_aligned(domain, host))
        for method, result, domain in header
    )


def _is_aligned(domain: str, host: str) -> bool:
    return "." in domain and (f".{host}".endswith(f".{domain}") or domain.endswith(f".{host}"))
