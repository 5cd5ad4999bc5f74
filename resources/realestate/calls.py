"""The calendar."""

from resources.app import Resource
from viska_pipeline.wiring.realestate.calendar import feature


class GoogleCalendar(Resource):
    """Holds appointments."""

    clients = (feature.google_calendar,)
    settings = ("calendar.id", "google.")
    probed = True
