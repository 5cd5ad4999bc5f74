"""When two links mean the same person, or the same post."""

import re
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode, urlsplit

_FACEBOOK = re.compile(r"(?:^|\.)(?:facebook\.com|fb\.com|fb\.me)$")
_PROFILE_ID = re.compile(r"/(?:groups/[^/]+/user|people/[^/]+)/([^/]+)|/(\d+)(?=/|$)")
_POST_ID = re.compile(r"/(?:posts|permalink|videos|reel|share/[prv]|marketplace/item)/([^/]+)")
_POST_PARAMETERS = ("story_fbid", "multi_permalinks", "fbid")
_TRACKING = re.compile(r"utm_|__|fbclid$|mibextid$|ref$|comment_id$|reply_comment_id$|rdid$")
_NOT_PROFILES = {"", "groups", "profile.php", "people", "pages", "stories", "share", "photo"}


def normalise_profile_url(url: str) -> str | None:
    """One address for a person, whichever group, device or comment the link came from."""
    host, path, query = _split(url)
    if host != "facebook.com":
        return _join(host, path.lower(), query) if "." in host and (path or query) else None
    numbered = _PROFILE_ID.match(path)
    if number := (numbered[1] or numbered[2]) if numbered else query.get("id"):
        return f"https://facebook.com/profile.php?id={number}"
    name = path.lstrip("/").partition("/")[0].lower()
    return None if name in _NOT_PROFILES else f"https://facebook.com/{name}"


def name_key(name: str) -> str | None:
    """Without a link, namesakes count as one person: too few buyers is the safer mistake."""
    plain = " ".join(name.casefold().split())
    return f"name:{plain}" if plain else None


def is_cut_from(short: str, whole: str) -> bool:
    """Whether `short` is `whole` as a feed shows it before "See more" is pressed."""
    return short.endswith("See more") and whole.startswith(short[:-8].rstrip("…. "))


def permalink_key(url: str) -> str | None:
    """None for the address of a feed, which every post in that feed shares."""
    host, path, query = _split(url)
    named = _POST_ID.search(path)
    number = next((query[name] for name in _POST_PARAMETERS if name in query), None)
    # A photo has an id of its own, and names its post as its set.
    album = re.fullmatch(r"(?:gm|pcb)\.(\d+)", query.get("set", ""))
    number = album[1] if album else number or (named[1] if named else None)
    if host == "facebook.com":
        return number and f"facebook:{number}"
    return number and _join(host, path, query)


def text_key(url: str, author: str, text: str) -> str:
    """A post's identity where it has no permalink: the same words by one person in one place."""
    host, path, query = _split(url)
    group = re.match(r"/groups/[^/]+", path)
    place = host + group[0].lower() if group else _join(host, path, query)
    return digest(place, author, text)


def digest(*texts: str) -> str:
    plain = "\n".join(" ".join(text.casefold().split()) for text in texts)
    return sha256(plain.encode()).hexdigest()


def _split(url: str) -> tuple[str, str, dict[str, str]]:
    url = url.strip()
    if re.match(r"/(?!/)", url):
        url = f"//facebook.com{url}"
    try:
        parts = urlsplit(url if re.match(r"(?i)(?:https?:)?//", url) else f"//{url}")
    except ValueError:
        return "", "", {}
    host = (parts.hostname or "").removeprefix("www.")
    query = {name: value for name, value in parse_qsl(parts.query) if not _TRACKING.match(name)}
    return "facebook.com" if _FACEBOOK.search(host) else host, parts.path.rstrip("/"), query


def _join(host: str, path: str, query: dict[str, str]) -> str:
    return f"https://{host}{path}" + (f"?{urlencode(sorted(query.items()))}" if query else "")
