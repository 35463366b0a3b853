"""A caller's strings, as the compiled modules take them."""


def plain_string(string: str) -> str:
    """Cython refuses a subclass of `str`, such as NumPy's. Unlike `str()`, this gives an enum member's value."""
    return str.__str__(string)
