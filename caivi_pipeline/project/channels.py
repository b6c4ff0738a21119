"""Sending one message to the webhook or to one mailbox. Nothing that is returned or logged holds a secret."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from caivi_pipeline.profile import Profile
from caivi_pipeline.profile.operations import MAIL_PASSWORD, Email, Webhook
from caivi_pipeline.project.alert_text import Message

RETRY_PAUSES = (0.5, 2.0)  # seconds
LONGEST_PAUSE = 10.0  # a service that asks for more is left to a later run
_MAIL_SECURITY = {"starttls": "starttls", "tls": "ssl", "none": "insecure"}
_MAIL_FAULTS = ("Socket Exception: ", "SMTP recipient ")  # apprise gives a failure's cause only in its log


class Trouble(NamedTuple):
    """Why a message was not accepted, and the seconds that the service asked to be left alone."""

    cause: str
    retry_after: float = 0


Channel = Callable[[Message], Trouble | None]


def channels(profile: Profile) -> dict[str, Channel]:
    """Where alerts go, by a name that may be shown. Each mailbox is apart, so that a wrong one holds up no other."""
    found: dict[str, Channel] = {"the webhook": partial(_post, profile.webhook)} if profile.webhook else {}
    if email := profile.email:
        found |= {mailbox: partial(_mail, email, mailbox) for mailbox in email.to}
    return found


def deliver(channel: Channel, message: Message) -> Trouble | None:
    """Try a message a few times, never sooner than the service asks."""
    for pause in RETRY_PAUSES:
        trouble = channel(message)
        if trouble is None or trouble.retry_after > LONGEST_PAUSE:
            return trouble
        time.sleep(max(pause, trouble.retry_after))
    return channel(message)


def _post(webhook: Webhook, message: Message) -> Trouble | None:
    """Not through apprise, whose Teams plugin ignores Retry-After and turns text into mentions."""
    import requests

    body = message.as_adaptive_card() if webhook.is_teams else message.as_json()
    try:
        # No redirects, so that a message goes only where the profile says. The answer's body is never read.
        with (
            _unlogged("urllib3"),
            requests.post(
                str(webhook.url), json=body, timeout=webhook.timeout, allow_redirects=False, stream=True
            ) as answer,
        ):
            if 200 <= answer.status_code < 300:
                return None
            return Trouble(f"it answered {answer.status_code}", _seconds(answer.headers.get("Retry-After", "0")))
    except requests.exceptions.SSLError:
        return Trouble("its certificate was not accepted, or it does not speak TLS. See docs/alerts.md")
    except (OSError, ValueError) as error:
        return Trouble(f"it could not be reached ({type(error).__name__})")  # the error's own words would show the URL


def _seconds(retry_after: str) -> float:
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return Retry().parse_retry_after(retry_after)
    except InvalidHeader:
        return 0


def _mail(email: Email, mailbox: str, message: Message) -> Trouble | None:
    from apprise import LogCapture
    from apprise.exception import AppriseException
    from apprise.plugins.email import NotifyEmail

    password = os.environ.get(MAIL_PASSWORD)
    if email.user and not password:
        return Trouble(f"{MAIL_PASSWORD} is not set")
    with _unlogged("apprise"), LogCapture(level=logging.DEBUG, fmt="%(message)s") as log:
        try:
            sender = NotifyEmail(
                smtp_host=email.server,  # given outright, so that apprise guesses no provider's server
                port=email.port,
                secure_mode=_MAIL_SECURITY[email.security],
                user=email.user,
                password=password,
                from_addr=f"CAIVI <{email.sender}>",
                targets=[mailbox],
                format="text",
                cto=email.timeout,
            )
            if sender.send(message.text, title=message.text):
                return None
        except (AppriseException, ValueError) as error:  # whose words may quote the password
            return Trouble(f"an address or the login cannot be used ({type(error).__name__})")
        faults = [line for line in log.getvalue().splitlines() if line.startswith(_MAIL_FAULTS)]
    cause = faults[0].removeprefix(_MAIL_FAULTS[0]) if faults else "the server did not accept it"
    return Trouble(cause.replace(password, "…") if password else cause)


@contextmanager
def _unlogged(library: str) -> Iterator[None]:
    """Keep a library's log, which shows addresses, from the application's handlers."""
    logger = logging.getLogger(library)
    propagated, logger.propagate = logger.propagate, False
    try:
        yield
    finally:
        logger.propagate = propagated
