"""Resources for a sensor's or a schedule's tick."""

import dagster as dg

from resources.app import resources_of


def tick_resources(app):
    """As plain values, since Dagster would otherwise want each context entered and left."""
    return {k: dg.ResourceDefinition.hardcoded_resource(v) for k, v in resources_of(app).items()}
