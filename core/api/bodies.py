"""A request's body, which a sender of live traffic may have compressed."""

import gzip
import io
import zlib
from typing import Annotated

from fastapi import Depends, Request

from turnscore.core.api.errors import StatusError
from turnscore.core.values.i18n import UserError

MEGABYTES = 20  # as sent, and unpacked
MOST_BYTES = MEGABYTES * 2**20


async def _body(request: Request) -> bytes:
    body, encoding = await request.body(), request.headers.get("content-encoding", "").strip().lower()
    if encoding in ("", "identity"):
        return body
    refusal = UserError("The body cannot be unpacked. Send it plain, or whole with gzip.")
    if encoding not in ("gzip", "x-gzip", "deflate", "zlib"):
        raise StatusError(415, refusal)
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MOST_BYTES + 1) if "gzip" in encoding else _inflated(body)
    except (zlib.error, gzip.BadGzipFile, EOFError):
        raise refusal from None
    if len(body) > MOST_BYTES:
        raise StatusError(413, UserError("The request is larger than {limit} MB. Split it.", limit=MEGABYTES))
    return body


def _inflated(body: bytes) -> bytes:
    unpacker = zlib.decompressobj()
    unpacked = unpacker.decompress(body, MOST_BYTES + 1)
    if len(unpacked) <= MOST_BYTES and (unpacker.unused_data or not unpacker.eof):
        raise EOFError
    return unpacked


TheBody = Annotated[bytes, Depends(_body)]
