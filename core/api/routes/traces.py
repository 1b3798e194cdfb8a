"""OTLP over HTTP. The server mounts this at /v1, where exporters look for it."""

import zlib
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from turnscore.core.api.common import TheStore
from turnscore.core.api.errors import StatusError
from turnscore.core.values.i18n import UserError

router = APIRouter()

MEGABYTES = 20  # as sent, and unpacked
MOST_SPANS = 20_000  # of a request
JSON, PROTOBUF = "application/json", "application/x-protobuf"


async def _body(request: Request) -> bytes:
    body, encoding = await request.body(), request.headers.get("content-encoding", "identity").lower()
    if encoding == "identity":
        return body
    unpacker = zlib.decompressobj(wbits=32 + zlib.MAX_WBITS)  # gzip or deflate, by its header
    try:
        body = unpacker.decompress(body, MEGABYTES * 2**20 + 1)
    except zlib.error:
        raise UserError("The body cannot be unpacked. Send it plain, or whole with gzip.") from None
    if len(body) > MEGABYTES * 2**20:
        raise StatusError(413, UserError("The request is larger than {limit} MB. Split it.", limit=MEGABYTES))
    if not unpacker.eof:
        raise UserError("The body cannot be unpacked. Send it plain, or whole with gzip.")
    return body


TheBody = Annotated[bytes, Depends(_body)]


@router.post("/traces")
def add_traces(store: TheStore, request: Request, body: TheBody, mask: bool = True) -> Response:
    from turnscore.core.logs.traces import otlp
    from turnscore.core.logs.traces.assembling import add_spans

    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in (JSON, PROTOBUF):
        raise StatusError(415, UserError("Content-Type must be application/x-protobuf or application/json."))
    spans = otlp.read_spans(body, media_type == JSON)
    if len(spans) > MOST_SPANS:
        raise StatusError(413, UserError("The request has more than {most:,} spans. Split it.", most=MOST_SPANS))
    rejected = add_spans(store, spans, mask)
    return Response(otlp.response(rejected.total(), " ".join(rejected), media_type == JSON), media_type=media_type)
