"""Why a request is refused. Each protocol puts it in its own shape."""

import logging

from app.errors import AppError
from app.service.waiting import QueueFullError
from engine_ext import ContextFullError, DeviceError, EngineError, ModelFileError

_log = logging.getLogger(__name__)


class ApiError(AppError):
    """`code` is for programs and the journal. The message may quote the request, so it is not."""

    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param


class TooLongError(ApiError):
    """Agents shorten their history only if they meet this in their protocol's own words."""

    def __init__(self, full: ContextFullError) -> None:
        super().__init__(400, "context_length_exceeded", str(full))
        self.tokens, self.context = full.tokens, full.context


def invalid(message: str, param: str | None = None) -> ApiError:
    return ApiError(400, "invalid_request", message, param)


def stopping() -> ApiError:
    return ApiError(503, "stopped", "Arclight has stopped this request: send it again.")


def as_api_error(error: Exception, message: str = "") -> ApiError:
    match error:
        case ApiError():
            return error
        case ContextFullError():
            return TooLongError(error)
        case QueueFullError():
            return ApiError(429, "queue_full", str(error))
        case DeviceError() | ModelFileError() | AppError():
            return ApiError(503, "model_unavailable", str(error))
        case EngineError():
            return invalid(str(error))
    if not message:  # else it has been logged where it was met
        _log.error("A request to the API has failed", exc_info=error)
    fault = f"Arclight met a fault ({type(error).__name__}): please report it, with its log."
    return ApiError(500, "server_error", message or fault)
