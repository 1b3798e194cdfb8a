"""OTLP over HTTP. The server mounts this at /v1, where exporters look for it."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from turnscore.core.api.bodies import TheBody
from turnscore.core.api.common import TheStore
from turnscore.core.api.errors import StatusError, status_and_text
from turnscore.core.store.database import StoreError
from turnscore.core.values.i18n import UserError

router = APIRouter()

MOST_SPANS = 20_000  # of a request
REFUSALS = (StatusError, UserError, StoreError)
JSON, PROTOBUF = "application/json", "application/x-protobuf"


@router.post("/traces")
def add_traces(store: TheStore, request: Request, body: TheBody, mask: bool = True) -> Response:
    from turnscore.core.logs.traces import otlp, receiving

    if (media_type := _media_type(request)) not in (JSON, PROTOBUF):
        raise StatusError(415, UserError("Content-Type must be application/x-protobuf or application/json."))
    spans = otlp.read_spans(body, media_type == JSON)
    if len(spans) > MOST_SPANS:
        raise StatusError(413, UserError("The request has more than {most:,} spans. Split it.", most=MOST_SPANS))
    rejections = [notice for notice in receiving.receive(store, spans, mask) if notice.rejected]
    count, causes = sum(each.rejected for each in rejections), dict.fromkeys(each.why["en"] for each in rejections)
    return Response(otlp.response(count, " ".join(causes), media_type == JSON), media_type=media_type)


def refuse(request: Request, error: Exception) -> Response:
    """As OTLP has it: in the request's own encoding, and 503 where the exporter should try again."""
    from turnscore.core.logs.traces import otlp, receiving

    status, text = status_and_text(request, error)
    if isinstance(cause := error.error if isinstance(error, StatusError) else error, UserError):
        with suppress(StoreError):
            receiving.note_refusal(request.app.state.open_store(), cause.message)
    is_json = _media_type(request) != PROTOBUF
    status, headers = (503, {"Retry-After": "5"}) if isinstance(error, StoreError) else (status, None)
    return Response(otlp.refusal(text, is_json), status, headers, JSON if is_json else PROTOBUF)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()
