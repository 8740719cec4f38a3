"""Settings, from the environment or else from `.env` in the working directory."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

ENV_FILE = Path(".env")
_BROKER = re.compile(r"(\w+://)?([\w.-]+|\[[\w:.%]+\])(:[0-9]{1,5})?")

Lower = BeforeValidator(lambda value: str(value).lower())


class SettingsError(ValueError):
    """The settings cannot be used. The message names them, and never gives their values."""


class Settings(BaseModel):
    """`load_settings` reads these. Built directly, they take field names and ignore the outside."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: str = "https://slack.com/api/"
    policy: Annotated[Path, AfterValidator(Path.expanduser)] = Path("signoff.yml")
    database_url: str = Field(default="sqlite:///signoff.db", repr=False)  # may hold a password
    host: str = "127.0.0.1"
    port: int = Field(default=8470, ge=0, le=65535)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Lower] = "info"
    log_format: Annotated[Literal["text", "json"], Lower] = "text"
    pagerduty_url: str = "https://events.pagerduty.com/v2/enqueue"
    kafka_brokers: str | None = None
    kafka_config: Annotated[Path, AfterValidator(Path.expanduser)] | None = None

    def routing_key(self, name: str) -> str | None:
        """The PagerDuty routing key in the variable that a route's `page` names."""
        return os.environ.get(name, "").strip() or _dotenv().get(name.upper())

    @field_validator("slack_api_url", "pagerduty_url")
    @classmethod
    def _is_url(cls, url: str, info: ValidationInfo) -> str:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise ValueError("give a whole URL that starts with https:// or http://")
        return url.rstrip("/") + "/" if info.field_name == "slack_api_url" else url

    @field_validator("kafka_brokers")
    @classmethod
    def _are_brokers(cls, brokers: str | None) -> str | None:
        if not brokers:
            return None
        addresses = brokers.replace(",", " ").split()
        if not addresses or not all(_BROKER.fullmatch(each) for each in addresses):
            raise ValueError("give each broker as HOST:PORT, with commas between them")
        if not find_spec("confluent_kafka"):
            raise ValueError("it needs the extra `kafka`: pip install 'signoff-bot[kafka]'")
        return ",".join(addresses)

    @field_validator("slack_bot_token", "slack_app_token", "slack_signing_secret")
    @classmethod
    def _is_token(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        text = secret.get_secret_value() if secret else ""
        if not text.isascii() or not text.isprintable() or set(text) & set(" \"'"):
            raise ValueError("it holds a space, a quote or a hidden character: paste it anew")
        if info.field_name == "slack_bot_token" and text.startswith(("xapp-", "xoxp-")):
            raise ValueError("use the Bot User OAuth Token, which starts with xoxb-")
        if info.field_name == "slack_app_token" and text.startswith("xox"):
            raise ValueError("use an app-level token, which starts with xapp-")
        return secret or None


def load_settings() -> Settings:
    """Read the settings, or raise `SettingsError`. An empty value counts as unset."""
    written, environment = _dotenv(), _filled(os.environ)
    if environment.get("SIGNOFF_PORT", "").startswith("tcp://"):
        del environment["SIGNOFF_PORT"]  # Kubernetes sets it for a service named signoff
    variables = written | environment
    names = {field: _variable(field) for field in Settings.model_fields}
    unset = [name for name in names.values() if name not in variables]
    for name in sorted(written.keys() - names.values()):
        if close := get_close_matches(name, unset, n=1, cutoff=0.9):
            raise SettingsError(f".env: there is no setting {name}: did you mean {close[0]}?")
    values: dict[str, Any] = {
        field: variables[name] for field, name in names.items() if name in variables
    }
    try:
        return Settings(**values)
    except ValidationError as invalid:
        faults = [
            f"{names[str(error['loc'][0])]}: {error['msg'].removeprefix('Value error, ')}."
            for error in invalid.errors()
        ]
        raise SettingsError(
            "\n".join([*faults, "Mend it in the environment or in .env."])
        ) from None


def _variable(field: str) -> str:
    return field.upper() if field.startswith("slack_") else f"SIGNOFF_{field.upper()}"


def _dotenv() -> dict[str, str]:
    try:
        text = ENV_FILE.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, IsADirectoryError):  # a virtual environment may be called .env
        return {}
    except OSError as error:
        raise SettingsError(f".env cannot be read ({error.strerror}): check its owner.") from None
    except UnicodeDecodeError:
        raise SettingsError(".env is not UTF-8: save it as UTF-8.") from None
    for binding in parse_stream(StringIO(text)):  # dotenv_values would skip a faulty line
        if binding.error or (binding.key and binding.value is None):
            raw = binding.original.string
            line = binding.original.line + raw[: -len(raw.lstrip())].count("\n")
            raise SettingsError(f".env:{line}: write the line as NAME=value, and close its quotes.")
    return _filled(dotenv_values(stream=StringIO(text)))


def _filled(variables: Mapping[str, str | None]) -> dict[str, str]:
    stripped = ((name.upper(), (value or "").strip()) for name, value in variables.items())
    return {name: value for name, value in stripped if value}
