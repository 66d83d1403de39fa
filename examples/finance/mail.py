"""Sending one e-mail, and telling a fault worth a retry from one that is not."""

import smtplib
import ssl
from email.header import Header
from email.mime.text import MIMEText
from email.utils import formatdate

from examples.finance.settings import Settings
from taskflow import PermanentError


def send(to: str, subject: str, text: str, message_id: str) -> None:
    settings = Settings()
    message = MIMEText(text, "plain", "utf-8")
    message["From"] = settings.sender
    message["To"] = to
    # Always encoded, so that a subject which itself looks like `=?utf-8?...?=` stays text.
    message["Subject"] = Header(subject, "utf-8", header_name="Subject").encode()
    message["Date"] = formatdate()
    # The same on every attempt, which lets a mailbox drop a second copy.
    message["Message-ID"] = f"<{message_id}@{settings.sender.rpartition('@')[2]}>"

    with smtplib.SMTP(settings.smtp_host, settings.smtp_port, timeout=20) as smtp:
        if settings.smtp_user:
            smtp.starttls(context=ssl.create_default_context())
            smtp.login(settings.smtp_user, settings.smtp_password)
        try:
            smtp.send_message(message, settings.sender, [to])
        except smtplib.SMTPRecipientsRefused as error:
            _give_up_if_final(*error.recipients[to])
            raise
        except smtplib.SMTPResponseException as error:
            _give_up_if_final(error.smtp_code, error.smtp_error)
            raise


def _give_up_if_final(code: int, reason: bytes | str) -> None:
    if code >= 500:
        text = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        raise PermanentError(f"the mail server refused the message: {code} {text}")
