"""The operator's browser profile."""

from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature
from viska_pipeline.core.vendors.browsing import BrowserSettings

if TYPE_CHECKING:
    from viska_pipeline.adapters.browser import Browser


def browser(app: App) -> "Browser":
    from viska_pipeline.adapters.browser import Browser

    return Browser(app.section(BrowserSettings), app.home)


FEATURE = Feature(sections=(BrowserSettings,))
