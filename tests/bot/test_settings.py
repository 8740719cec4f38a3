"""Settings from the environment and from `.env`."""

from pathlib import Path

import pytest

from bot.settings import Settings, SettingsError, load_settings

ENV = "SLACK_BOT_TOKEN=xoxb-secret\nSIGNOFF_PORT=9000\nSIGNOFF_LOG_FORMAT=json\n"
EXPECTED = Settings(slack_bot_token="xoxb-secret", port=9000, log_format="json")

pytestmark = pytest.mark.usefixtures("folder")


def load(text):
    Path(".env").write_bytes(text.encode())
    return load_settings()


def test_the_defaults_stay_on_this_machine():
    settings = load_settings()
    assert (settings.host, settings.port) == ("127.0.0.1", 8470)
    assert (settings.policy, settings.database_url) == (Path("signoff.yml"), "sqlite:///signoff.db")
    assert settings.slack_bot_token is None


@pytest.mark.parametrize(
    "text",
    [
        ENV,
        "\ufeff" + ENV,
        ENV.replace("\n", "\r\n"),
        ENV.replace("=", '="').replace("\n", '"\n'),
        ENV.replace("=", " = '").replace("\n", "'  # note\n\n"),
        "".join(f"export {line}\n" for line in ENV.splitlines()),
        ENV.lower(),
        ENV.replace("json", "JSON"),
        ENV + "SLACK_APP_TOKEN=\nSIGNOFF_HOST=' '\nSLACK_SIGNING_SECRET=   # later\n",
        ENV + "SIGNOFF_URL=http://127.0.0.1:9000\nSIGNOFF_API_KEY=k\nPORT=1\nHOST=other\n",
    ],
)
def test_dotenv_as_people_save_it_loads_the_same(text):
    assert load(text) == EXPECTED


def test_the_environment_wins_unless_it_is_empty(monkeypatch):
    monkeypatch.setenv("SIGNOFF_PORT", "9001")
    monkeypatch.setenv("SLACK_BOT_TOKEN", "")
    assert load(ENV) == EXPECTED.model_copy(update={"port": 9001})


def test_the_port_variable_of_a_kubernetes_service_is_not_a_setting(monkeypatch):
    monkeypatch.setenv("SIGNOFF_PORT", "tcp://127.0.0.1:80")
    assert load(ENV).port == 9000


def test_settings_built_by_name_ignore_the_outside(monkeypatch):
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-real")
    settings = Settings(slack_api_url="http://127.0.0.1:1/api")
    assert (settings.slack_api_url, settings.slack_app_token) == ("http://127.0.0.1:1/api/", None)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("SIGNOFF_PORT=hunter2", "SIGNOFF_PORT"),
        ("SIGNOFF_PORT=70000", "65535"),
        ("SIGNOFF_LOG_LEVEL=hunter2", "'debug'"),
        ("SLACK_API_URL=hunter2.example.com", "https://"),
        ("SLACK_API_URL=http://127.0.0.1:hunter2", "https://"),
        ("SLACK_BOT_TOKEN=xapp-hunter2", "starts with xoxb-"),
        ("SLACK_APP_TOKEN=xoxb-hunter2", "starts with xapp-"),
        ("SLACK_BOT_TOKEN=“xoxb-hunter2”", "paste it anew"),
        ("\n\nSLACK_BOT_TOKEN='hunter2", ".env:3"),
        ("SLACK_BOT_TOKEN: hunter2", ".env:1"),
        ("# token\nxoxb-hunter2", ".env:2"),
        ("SIGNOFF_DATABSE_URL=hunter2", "did you mean SIGNOFF_DATABASE_URL?"),
    ],
)
def test_a_bad_setting_is_named_without_its_value(line, says):
    with pytest.raises(SettingsError) as caught:
        load(line)
    assert says in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_printing_the_settings_shows_no_secret():
    settings = load(ENV + "SIGNOFF_DATABASE_URL=postgresql://me:hunter2@127.0.0.1/signoff")
    assert "hunter2" in settings.database_url
    assert "hunter2" not in repr(settings)
    assert "xoxb-secret" not in repr(settings)


def test_a_routing_key_comes_from_the_environment_or_dotenv(monkeypatch):
    monkeypatch.setenv("PD_ONE", "outer")
    settings = load("PD_ONE=inner\nPD_TWO=two\nPD_BLANK=")
    names = ["PD_ONE", "PD_TWO", "PD_BLANK", "PD_NONE"]
    assert [*map(settings.routing_key, names)] == ["outer", "two", None, None]
