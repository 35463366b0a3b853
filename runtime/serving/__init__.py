"""The HTTP service behind `ave-serve`. It needs the extra `serve`."""
