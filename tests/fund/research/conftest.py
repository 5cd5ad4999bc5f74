from datetime import UTC, date, datetime

import dagster as dg
import pytest

from tests.ticks import tick_resources
from viska_pipeline.demo.research_samples import make_pdf, make_post_mail

PROSE = "Freight rates fell for a sixth week, and the carriers have begun to idle their ships."


@pytest.fixture
def note():
    def make(title="Idle ships", text=PROSE, broker="Alder & Finch", day=date(2026, 3, 2), **more):
        return make_pdf(broker, title, day, [text, PROSE], **more)

    return make


@pytest.fixture
def post():
    def make(title="Idle ships", html=f"<p>{PROSE}</p>", day=2, **more):
        sent_at = datetime(2026, 3, day, 9, tzinfo=UTC)
        return make_post_mail("tidewatch", title, sent_at, html, **more)

    return make


@pytest.fixture
def tick(definitions, instance, app):
    """Evaluates a sensor as the daemon does, and gives the names of the jobs that it asks for."""

    def evaluate(name):
        context = dg.build_sensor_context(
            instance, definitions=definitions, resources=tick_resources(app)
        )
        result = definitions.resolve_sensor_def(name).evaluate_tick(context)
        return [request.job_name for request in result.run_requests]

    return evaluate
