"""The limits of the service."""

BODY_BYTES = 1_000_000
BODY_SECONDS = 10
TEXTS = 256
ATTRIBUTES = 1_000
NAME_CHARACTERS = 200
KNOWN_VALUES = 4_096
"""The values of the filled cells that one request gives, over all its texts."""
CELLS = 32_768
"""Texts times attributes in one request. Together with NAME_CHARACTERS, it limits the size of a reply."""
WORK = 2_000_000
"""The most work in one request, and in the whole queue, as the approximate number of characters to encode."""
REQUESTS = 64
"""The default limit on requests that are being received, queued or worked on."""
CONNECTIONS = 2_048
STALL_SECONDS = 30
"""The time that a client has to send its headers, or to read its reply."""
