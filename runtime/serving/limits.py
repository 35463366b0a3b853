"""What the service takes on."""

BODY_BYTES = 1_000_000
BODY_SECONDS = 10
TEXTS = 256
ATTRIBUTES = 1_000
NAME_CHARACTERS = 200
CELLS = 32_768
"""Texts times attributes. With the length of a name, it bounds a reply."""
WORK = 2_000_000
"""Of one request, and of all that wait: in about the characters that the encoder must read."""
REQUESTS = 64
"""The default for the requests that are being received, queued or worked on."""
CONNECTIONS = 2_048
STALL_SECONDS = 30
"""For a client to send its headers, or to take its reply."""
