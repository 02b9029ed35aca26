"""Which HTTP requests the writer process repeats at once. Longer outages are left to the sender.

MLflow has one number of retries for a busy server and a dead one, and drops the server's `Retry-After`
from its errors. So the writer process wraps the two steps in which urllib3 decides.
"""

from typing import Any

from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import InvalidHeader, MaxRetryError, ProtocolError

from deap_fs.tracking.mlflow.errors import TryLaterError

QUICK_RETRIES = 3
LONGEST_QUICK_PAUSE_SECONDS = 2
_PASSING_FAULTS = (408, 429, 500, 502, 503, 504)
#: With these, a server says that it has not acted on the request.
_TURNED_AWAY = (429, 503)

#: A second such request would make a second run, model, or link between them.
_CREATIONS = ("/runs/create", "/logged-models", "/outputs")

#: How often a request to create something was repeated. A gateway may have passed on both requests.
repeated_creations = 0

_urllib3_is_retry = Retry.is_retry
_urllib3_increment = Retry.increment


def install() -> None:
    Retry.is_retry = _is_retry  # type: ignore[method-assign, assignment]
    Retry.increment = _increment  # type: ignore[method-assign, assignment]


def _is_mlflows(retry: Retry) -> bool:
    """The SDKs of cloud stores name no statuses, since they repeat requests by themselves."""
    return bool(retry.status_forcelist)


def _is_retry(retry: Retry, method: str, status_code: int, has_retry_after: bool = False) -> bool:
    if _is_mlflows(retry):
        return status_code in _PASSING_FAULTS
    return _urllib3_is_retry(retry, method, status_code, has_retry_after)


def _increment(
    retry: Retry,
    method: str | None = None,
    url: str | None = None,
    response: BaseHTTPResponse | None = None,
    error: Exception | None = None,
    **context: Any,
) -> Retry:
    global repeated_creations
    status = response.status if response else 0
    if not _is_mlflows(retry) or (response and response.get_redirect_location()):
        return _urllib3_increment(retry, method, url, response, error, **context)

    pause = _retry_after(retry, response)
    creates = (url or "").endswith(_CREATIONS)
    is_passing = response is not None or isinstance(error, ProtocolError)
    if pause > LONGEST_QUICK_PAUSE_SECONDS or (creates and status not in _TURNED_AWAY):
        retry = retry.new(total=0)
    elif is_passing and not retry.total and len(retry.history) < QUICK_RETRIES:
        retry = retry.new(total=1, status=1, read=1, backoff_factor=0.1, backoff_jitter=0.1)
    try:
        retry = _urllib3_increment(retry, method, url, response, error, **context)
    except MaxRetryError:
        if response is None:
            raise
        response.drain_conn()
        busy = TryLaterError(f"the server answered {status} {response.reason}")
        busy.retry_after = pause
        raise busy from None
    repeated_creations += creates
    return retry


def _retry_after(retry: Retry, response: BaseHTTPResponse | None) -> float:
    if response is None:
        return 0.0
    try:
        return retry.get_retry_after(response) or 0.0
    except InvalidHeader:
        del response.headers["Retry-After"]  # urllib3 would raise on it before the next try
        return 0.0
