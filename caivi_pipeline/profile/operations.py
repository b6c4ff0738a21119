"""The tables of a profile that say how the pipeline runs. None of them changes a figure."""

import datetime as dt
import re
from typing import Annotated, Literal, Self
from urllib.parse import parse_qs, urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, StrictInt, field_validator, model_validator

from caivi_pipeline.common.names import suggestion
from caivi_pipeline.profile.section import Number, Section

# Not L, W or #, on which cron libraries differ.
_STANDARD_TERM = re.compile(r"(\*|([0-9]+|[a-z]{3})(-([0-9]+|[a-z]{3}))?)(/[0-9]+)?", re.IGNORECASE)
# The address of a Teams workflow, on any of Microsoft's clouds.
_WORKFLOW_PATH = re.compile(r"/workflows/[^/]+/triggers/[^/]+/paths/invoke", re.IGNORECASE)
MAIL_PASSWORD = "CAIVI_EMAIL_PASSWORD"
Timeout = Annotated[Number, Field(gt=0, le=60)]


class Schedule(Section):
    """When the nightly run starts."""

    cron: str = "0 2 * * *"
    timezone: str = "UTC"

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        from cronsim import CronSim, CronSimError

        advice = 'give minute, hour, day, month and weekday, as in "0 2 * * *" for 02:00 each night'
        if len(cron.split()) != 5 or not all(map(_STANDARD_TERM.fullmatch, re.split(r"[\s,]+", cron.strip()))):
            raise ValueError(advice)
        try:
            CronSim(cron, dt.datetime.now(dt.UTC))
        except CronSimError as error:
            raise ValueError(f"{str(error).lower()}: {advice}") from None
        return " ".join(cron.split())

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, timezone: str) -> str:
        try:
            ZoneInfo(timezone)
        except KeyError, ValueError, OSError:
            hint = suggestion(timezone, available_timezones())
            raise ValueError(f"{timezone} is not an IANA time zone such as America/Chicago{hint}") from None
        return timezone


class Cluster(Section):
    """The servers through which runs reach other machines. The addresses hold no password, so they may be shown."""

    redis: str
    postgres: str

    @field_validator("redis")
    @classmethod
    def _is_redis(cls, url: str) -> str:
        example = "redis://queue.example.org:6379/0"
        return _server(url, ("redis", "rediss"), r"(/[0-9]*)?", example, "CAIVI_REDIS_PASSWORD")

    @field_validator("postgres")
    @classmethod
    def _is_postgres(cls, url: str) -> str:
        schemes, example = ("postgresql", "postgres", "postgresql+psycopg2"), "postgresql://caivi@db.example.org/caivi"
        return _server(url, schemes, r"/[^/@]+", example, "PGPASSWORD or ~/.pgpass")


def _server(url: str, schemes: tuple[str, ...], path: str, example: str, password_home: str) -> str:
    advice = f"give an address such as {example}, and put any password in {password_home}"
    try:
        parts = urlsplit(url.strip())
        is_address = parts.scheme in schemes and parts.hostname and parts.port != 0 and re.fullmatch(path, parts.path)
    except ValueError:  # its message may quote a password
        raise ValueError(advice) from None
    if parts.password is not None or any("password" in key.lower() for key in parse_qs(parts.query)):
        raise ValueError(f"take the password out of the address, and put it in {password_home}")
    if not is_address or "@" in parts.query + parts.fragment:
        raise ValueError(advice)
    return parts.geturl()


class Webhook(Section):
    """Where to send a message when something needs a person. The URL is often a secret, so it is never shown."""

    url: HttpUrl = Field(repr=False)
    format: Literal["json", "teams"] | None = None  # by default, as the URL shows
    timeout: Timeout = 10.0

    @property
    def is_teams(self) -> bool:
        """Whether it takes an Adaptive Card."""
        return self.format == "teams" if self.format else bool(_WORKFLOW_PATH.search(self.url.path or ""))


def _mailbox(address: str) -> str:
    if not re.fullmatch(r"[\w.+'%=-]+@[\w.-]+", address.strip()):
        raise ValueError('give one plain address, as in "safety@example.org", and several as a list')
    return address.strip()


Mailbox = Annotated[str, AfterValidator(_mailbox)]


class Email(Section):
    """The mail server that takes alerts, and who gets them. The password comes from the environment."""

    server: str
    port: Annotated[StrictInt, Field(ge=1, le=65535)] | None = None  # by default, the usual one for `security`
    security: Literal["starttls", "tls", "none"] = "starttls"
    user: str | None = None
    sender: Mailbox = Field(alias="from")
    to: Annotated[
        tuple[Mailbox, ...], BeforeValidator(lambda to: [to] if isinstance(to, str) else to), Field(min_length=1)
    ]
    timeout: Timeout = 10.0

    @model_validator(mode="before")
    @classmethod
    def _holds_no_password(cls, table: object) -> object:
        if isinstance(table, dict) and "password" in table:
            raise ValueError(f"take the password out of the profile, and put it in the variable {MAIL_PASSWORD}")
        return table

    @field_validator("server")
    @classmethod
    def _is_a_host(cls, server: str) -> str:
        if not re.fullmatch(r"[\w.-]+", server):
            raise ValueError('give the name alone, as in "smtp.example.org", and any port under port')
        return server

    @model_validator(mode="after")
    def _logs_in_privately(self) -> Self:
        if self.user and self.security == "none":
            raise ValueError('a login needs security = "starttls" or "tls", or its password would be sent in the clear')
        return self
