"""The Google service account."""

from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.vendors.google import GoogleSettings

if TYPE_CHECKING:
    from viska_pipeline.adapters.google import GoogleApi


def google_api(app: App, name: str, scope: str) -> "GoogleApi":
    """A new client. `scope` is the last word of the scope's URL, such as `calendar`."""
    from viska_pipeline.adapters.google import GoogleApi

    settings = app.section(GoogleSettings)
    if not settings.key_file:
        raise Waiting("set google.key_file")
    key_file = app.home / settings.key_file.expanduser()
    scope = f"https://www.googleapis.com/auth/{scope}"
    return GoogleApi(name, settings.url, key_file, scope, settings.subject)


FEATURE = Feature(sections=(GoogleSettings,))
