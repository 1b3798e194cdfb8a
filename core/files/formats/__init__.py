"""Other tools' files. Each reader knows its format by a signature, and rewrites it in turnscore's own keys.

To add one, write a module with a `Reader`, and list it here. The first that recognises a record reads it.
"""

from turnscore.core.files.formats import (
    chat_apps,
    coze,
    datasets,
    dify,
    fastgpt,
    langfuse,
    langsmith,
    litellm,
    maxkb,
    messages,
    model_calls,
    own,
    rasa,
)
from turnscore.core.files.formats.reader import Reader
from turnscore.core.files.records import Record

READERS = (
    *(own.TASK, own.LOG),
    *(dify.READER, fastgpt.TABLE, fastgpt.RECORDS, coze.READER, rasa.READER, maxkb.READER),
    *(langsmith.READER, langfuse.READER, litellm.READER),
    *(chat_apps.OPEN_WEBUI, chat_apps.LIBRECHAT, chat_apps.CHATGPT),
    *(model_calls.READER, messages.READER),
    *datasets.READERS,
)


def reader_of(record: Record) -> Reader | None:
    return next((reader for reader in READERS if reader.recognises(record)), None)
