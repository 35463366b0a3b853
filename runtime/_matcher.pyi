from typing import Generic, TypeVar

_Entry = TypeVar("_Entry")

class Words:
    key: str
    def __init__(self, text: str, boundaries: bytes, start: int, end: int) -> None: ...

class Matcher(Generic[_Entry]):
    def __init__(self, entries: dict[str, _Entry]) -> None: ...
    def find(self, text: str, boundaries: bytes, start: int, end: int) -> list[tuple[int, int, str, _Entry]]: ...
