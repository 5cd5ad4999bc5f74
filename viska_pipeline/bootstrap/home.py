"""Sets up a home, and examines one."""

import os
from collections.abc import Iterator

from viska_pipeline.bootstrap.app import App, features_of
from viska_pipeline.bootstrap.feature import Finding
from viska_pipeline.core.database.db import DatabaseDown
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.settings import BUSINESSES, Cluster, Platform, Section
from viska_pipeline.core.settings_file import initialise
from viska_pipeline.core.storage.files import make_private


def all_sections() -> list[type[Section]]:
    offered = (section for feature in features_of(BUSINESSES) for section in feature.sections)
    return [Platform, Cluster, *dict.fromkeys(offered)]


def set_up(app: App) -> bool:
    """Create whatever is missing: folders, settings and tokens. True if settings were written."""
    make_private(app.home)
    for kind in app.file_kinds:
        (app.landing.root / kind).mkdir(parents=True, exist_ok=True)
    return initialise(app.settings, all_sections())


def examine(app: App) -> Iterator[Finding]:
    """What is configured, missing or broken. It makes no paid call."""
    platform = app.settings.platform
    yield _examine_home(app)
    tokens = platform.webhook_token and platform.operator_token
    yield (
        Finding("tokens", "ok", "set") if tokens else Finding("tokens", "missing", "run viska init")
    )
    known = {section.table for section in all_sections()}
    for table, content in app.settings.document.items():
        if isinstance(content, dict) and table not in known:
            yield Finding("settings", "broken", f"[{table}] in viska.toml is not a known table")
    database = _examine_database(app)
    yield database
    for feature in app.features:
        try:
            for section in feature.sections:
                app.section(section)
            yield from feature.doctor(app)
        except (DatabaseDown, ViskaError) as fault:
            if database.state == "ok" or "bad setting" in str(fault):
                yield Finding("settings", "broken", describe(fault))


def _examine_home(app: App) -> Finding:
    if full := app.errors.check_disk():
        return Finding("home", "broken", full)
    written = ("files", "spool", "spool/*", "landing/*", "logs", "logs/*.log", "exports")
    paths = [app.home, *(path for pattern in written for path in sorted(app.home.glob(pattern)))]
    shut = [
        str(path)
        for path in paths
        if not os.access(path, os.W_OK) or (path.suffix == ".log" and path.is_dir())
    ]
    if shut and app.home.exists():
        return Finding("home", "broken", f"Viska cannot write to {', '.join(shut)}")
    return Finding("home", "ok", str(app.home))


def _examine_database(app: App) -> Finding:
    try:
        version = app.db.value("SHOW server_version")
    except (DatabaseDown, ViskaError) as fault:
        return Finding("database", "broken", describe(fault))
    return Finding(
        "database", "ok", f"{'embedded' if app.postgres else 'external'} Postgres {version}"
    )
