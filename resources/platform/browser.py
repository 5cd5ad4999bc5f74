"""The browser."""

from resources.app import Resource
from viska_pipeline.bootstrap.platform import browser


class Browser(Resource):
    """Chromium, for county portals and signed-in pages."""

    clients = (browser.browser,)
    settings = ("browser.",)
    probed = True
