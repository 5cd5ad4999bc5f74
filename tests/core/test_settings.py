import re
import stat
import tomllib

import pytest

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.home import all_sections, examine, set_up
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.outgoing.alerts import TelegramSettings
from viska_pipeline.core.settings import Settings


def test_init_writes_private_tokens_once_and_keeps_edits(tmp_path):
    assert set_up(App(tmp_path))
    file = tmp_path / "viska.toml"
    platform = Settings(tmp_path).platform
    assert platform.webhook_token and platform.webhook_token != platform.operator_token
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    edited = file.read_text().replace("# fund = true", "fund = false")
    file.write_text(edited)
    assert not set_up(App(tmp_path))
    assert file.read_text() == edited
    assert "fund" not in Settings(tmp_path).businesses


def test_every_commented_default_can_be_uncommented(tmp_path):
    set_up(App(tmp_path))
    before = Settings(tmp_path)
    text = re.sub(r'(?m)^# (?!\w+ = ""$)', "", before.file.read_text())
    before.file.write_text(text)
    assert tomllib.loads(text)["gateway_port"] == 8700
    for section in all_sections():
        assert Settings(tmp_path).section(section) == before.section(section)


def test_every_setting_is_described():
    fields = [(s.table, *item) for s in all_sections() for item in s.model_fields.items()]
    assert [(table, name) for table, name, field in fields if not field.description] == []


def test_a_variable_overrides_the_file(tmp_path, monkeypatch):
    (tmp_path / "viska.toml").write_text("gateway_port = 1\n[telegram]\nchat_id = 1\nurl = 'u'")
    monkeypatch.setenv("VISKA_GATEWAY_PORT", "2")
    monkeypatch.setenv("VISKA_TELEGRAM_CHAT_ID", "3")
    settings = Settings(tmp_path)
    telegram = settings.section(TelegramSettings)
    assert (settings.platform.gateway_port, telegram.chat_id, telegram.url) == (2, 3, "u")


@pytest.mark.parametrize(
    ("text", "named"),
    [("webhok_token = 'hunter22'", "webhok_token"), ("gateway_port = 'hunter22'", "gateway_port")],
)
def test_a_bad_setting_is_named_without_its_value(tmp_path, text, named):
    (tmp_path / "viska.toml").write_text(text)
    with pytest.raises(Refused, match=named) as caught:
        Settings(tmp_path)
    assert "hunter22" not in str(caught.value)


def test_doctor_tells_missing_from_broken(app, make_app):
    assert {finding.state for finding in examine(app)} == {"ok", "missing"}
    broken = make_app({"telegarm": {"token": "x"}, "slack": {"url": "x"}})
    details = " ".join(each.detail for each in examine(broken) if each.state == "broken")
    assert "[telegarm]" in details and "slack.url" in details
