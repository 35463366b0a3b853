"""The one path from a text to its answers: the engine, and each stage after the model."""
