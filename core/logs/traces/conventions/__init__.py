"""How each library names what a span did. To read another, add a file with `read(span)`, and list it here."""

from turnscore.core.logs.traces.conventions import dify, genai, langfuse, openinference, traceloop, vercel

# A span can follow several. The first that knows its kind says what it did.
CONVENTIONS = (dify.read, openinference.read, langfuse.read, vercel.read, traceloop.read, genai.read)
