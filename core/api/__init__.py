"""The REST API, and the websocket that runs commands: parse, call core, answer."""
