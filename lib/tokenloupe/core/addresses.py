"""URLs of storage, and how to show them without their credentials."""

import os
import re

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.:-]+://")
_SECRETS = (
    re.compile(r"(https?://)([^/@\s]+)@"),  # a token may stand there alone
    re.compile(r"(://)[^/@:\s]*:(?!\d+/)([^@\s]*)@"),  # digits are a port
)
_SIGNED = re.compile(r"(?i)([?&][\w-]*(?:sig|signature|token|key|keyid|credential|secret|password)=)([^&\s'\"]+)")
_SECRET_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "HF_TOKEN")
_SHORTEST_KEY = 8  # a shorter value is a placeholder, and may be an ordinary word


def is_url(place: object) -> bool:
    return isinstance(place, str) and bool(_URL.match(place))


def without_credentials(url: str) -> str:
    """`sftp://me:secret@host/a` gives `sftp://host/a`. A local path stays as it is."""
    if "://" not in url:
        return url
    for pattern in _SECRETS:
        url = pattern.sub(r"\1", url)
    return _SIGNED.sub(r"\1hidden", url)


def driver_message(error: BaseException, url: str) -> str:
    """What a driver said about a URL. It may quote any part of that, or of its settings."""
    message = without_credentials(str(error) or type(error).__name__)
    secrets = [found[2] for pattern in (*_SECRETS, _SIGNED) for found in pattern.finditer(url)]
    secrets += [part for secret in secrets for part in re.split("[/:]", secret)]
    secrets += [value for name in _SECRET_VARIABLES if len(value := os.environ.get(name, "")) >= _SHORTEST_KEY]
    for secret in filter(None, secrets):
        message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "hidden", message)
    return message
