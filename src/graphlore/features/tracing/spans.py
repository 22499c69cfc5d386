"""A span for each verb and each lane. Spans hold names, ids and counts, never a memory's text."""

import time
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from graphlore import metrics
from graphlore.errors import InvalidInput
from graphlore.features.privacy.masking import redact_name
from graphlore.features.tracing import conventions as names
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

_OPERATIONS = {"search": names.SEARCH, "create": names.CREATE, "delete": names.DELETE}
_EXPORT_SECONDS = 2  # a command waits this long, at most, for a collector that is away


def trace_calls(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    settings = call.workspace.settings
    if not (settings.traces or settings.traces_url):
        return proceed(arguments)
    from opentelemetry.trace import SpanKind, StatusCode
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    tracer, carrier = _tracer(settings.traces_url), TraceContextTextMapPropagator()
    attributes, parent = _call_attributes(call, arguments), call.enclosed.get("traceparent")
    with tracer.start_as_current_span(
        attributes.get(names.OPERATION, f"graphlore {call.name}"),
        carrier.extract({"traceparent": parent}) if isinstance(parent, str) else None,
        SpanKind.CLIENT if call.is_sent else SpanKind.INTERNAL,
        attributes,
        record_exception=False,  # an error's message may quote what was asked
        set_status_on_exception=False,
    ) as span:
        if call.is_sent:
            carrier.inject(call.enclosed)
        watching = metrics.lane_watcher.set(partial(_lane_span, tracer))
        try:
            reply = proceed(arguments)
        except Exception as error:
            span.set_attribute(names.ERROR, type(error).__name__)
            span.set_status(StatusCode.ERROR)
            raise
        finally:
            metrics.lane_watcher.reset(watching)
        span.set_attributes(_reply_attributes(call, reply))
        return reply


def _operation(call: Call) -> str | None:
    verb = call.workspace.catalog.all_verbs.get(call.name)
    return _OPERATIONS[verb.operation] if verb and verb.operation else None


def _call_attributes(call: Call, arguments: Any) -> dict[str, str]:
    session = getattr(arguments, "session", None)
    operation = _operation(call)
    is_upsert = operation == names.CREATE and getattr(arguments, "key", None)
    attributes = {
        names.OPERATION: names.UPSERT if is_upsert else operation,
        names.STORE: call.project_name or call.workspace.default_project,
        names.AGENT: call.agent,
        names.CONVERSATION: isinstance(session, str) and redact_name(session),
        "graphlore.verb": call.name,
    }
    return {name: value for name, value in attributes.items() if value}


def _reply_attributes(call: Call, reply: Reply) -> dict[str, Any]:
    data = reply.data
    attributes: dict[str, Any] = {"graphlore.degraded": bool(data.get("degraded"))}
    if _operation(call) in (names.CREATE, names.DELETE):
        if data.get("id") and "preview" not in data:  # an erasure may name no single memory
            attributes |= {names.RECORD: data["id"], names.RECORD_COUNT: 1}
    elif isinstance(found := data.get("hits", data.get("items")), list):
        attributes[names.RECORD_COUNT] = len(found)
    return attributes


def _lane_span(tracer: "Tracer", lane: str, seconds: float) -> None:
    now, attributes = time.time_ns(), {"graphlore.lane": lane}
    started = now - int(seconds * 1e9)
    tracer.start_span(f"lane {lane}", attributes=attributes, start_time=started).end(now)


@cache
def _tracer(url: str | None) -> "Tracer":
    """A tracer that sends to the collector at `url`. With no URL, the application's own tracer."""
    from opentelemetry import trace

    if url is None:
        return trace.get_tracer("graphlore")
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        raise InvalidInput("GRAPHLORE_TRACES_URL needs `pip install 'graphlore[otel]'`") from None
    endpoint = url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
    exporter = OTLPSpanExporter(endpoint, timeout=_EXPORT_SECONDS)
    provider = TracerProvider(resource=Resource.create({"service.name": "graphlore"}))
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider.get_tracer("graphlore")
