"""OpenTelemetry traces as conversations.

`otlp` decodes spans, `steps` reads each by its convention, `turns` finds a trace's turn, and `assembling` stores the
conversations. `receiving` takes a request through all four.
"""
