"""Spans as they happen, and a session afterwards: python examples/tracing.py

It needs graphlore[otel]. Everything is printed, and nothing is sent.
"""

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

import graphlore

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter()))
trace.set_tracer_provider(provider)

with graphlore.open("examples", traces=True) as memory:
    memory.remember("Access tokens expire after 15 minutes.", session="monday")
    memory.recall("When do access tokens expire?")
    print(memory.trace("monday", format="text"))
