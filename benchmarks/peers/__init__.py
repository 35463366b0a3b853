"""The systems that we are timed against. They need an older transformers, and so an environment of their own."""
