"""What the traced apps share. Each rewrites the question, answers it with a tool, and has a guardrail check that."""

import os

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

MODEL_URL = os.environ["OPENAI_BASE_URL"]
QUESTIONS = ("How long do refunds take?", "And shipping?")
REWRITE, ANSWER, GUARD = "Rewrite this as a search.", "Answer the customer.", "Guard the shop."

provider = TracerProvider()  # the bot's name and the server's address come from OTEL_… variables
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)


def get_order(order_id: int) -> str:
    """Look up an order."""
    return "sent"
