"""A Merchant Center feed in RSS or Atom. It is streamed, and a copy differs only in the elements that were set."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any
from xml.parsers import expat

from runtime.catalogue.formats.table import Changes, Hints, Row, Table, as_text, is_blank
from runtime.catalogue.formats.text_files import choose_encoding, open_copy, open_text
from runtime.errors import DataError

GOOGLE = "http://base.google.com/ns/1.0"
_FEED_NAMESPACES = ("", "http://www.w3.org/2005/Atom", "http://purl.org/atom/ns#", "http://purl.org/rss/1.0/")
_TEXTS = ("title", "description", "summary", "content")
_DECLARED = re.compile(rb"<\?xml[^>]*encoding\s*=\s*[\"']([\w.-]+)")
_START_TAG = re.compile(rb"""<([^\s/>]+)(?:"[^"]*"|'[^']*'|[^>"'])*>""")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CHUNK = 1 << 16


@dataclass
class _Element:
    """A child of an item. Its places are in the bytes of the document as UTF-8."""

    name: str
    start: int
    end: int = 0
    """Where its end tag begins."""
    parts: list[str] = field(default_factory=lambda: [""])
    """Its text, cut at the tags of its own children."""
    href: str = ""

    @property
    def text(self) -> str:
        """Sub-attributes are joined with colons, as in a text feed."""
        parts = [part.strip() for part in self.parts if part.strip()]
        return (" " if self.name in _TEXTS else ":").join(parts) or self.href


@dataclass
class _Item:
    number: int
    depth: int
    prefix: str | None
    """That of Google's namespace, if it has one here."""
    elements: list[_Element] = field(default_factory=list)
    end: int = 0

    def cells(self) -> dict[str, str]:
        texts: dict[str, dict[str, None]] = {}
        for element in self.elements:
            texts.setdefault(element.name, {}).update({element.text: None} if element.text else {})
        return {name: ("<br>" if name in _TEXTS else ",").join(parts) for name, parts in texts.items()}


class _Parser:
    """Expat fetches nothing, and a document that defines entities is refused."""

    def __init__(self) -> None:
        self._expat = parser = expat.ParserCreate("utf-8", " ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.StartNamespaceDeclHandler = lambda prefix, uri: self._scopes.append((prefix, uri))
        parser.EndNamespaceDeclHandler = lambda _: self._scopes.pop()
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        self._scopes: list[tuple[str | None, str | None]] = []
        self._depth = self._count = 0
        self._item: _Item | None = None
        self._done: list[_Item] = []

    def feed(self, chunk: bytes) -> list[_Item]:
        """The items that end in this chunk. An empty one ends the document."""
        try:
            self._expat.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            raise DataError(f"The XML is not well-formed: {error}.") from error
        done, self._done = self._done, []
        return done

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        namespace, _, name = tag.rpartition(" ")
        self._depth += 1
        if self._depth == 1 and name not in ("rss", "feed", "RDF"):
            raise DataError(f"Of XML, only RSS and Atom feeds are read, and this begins with <{name}>.")
        if (item := self._item) is None:
            if name in ("item", "entry") and self._depth <= 3:
                self._count += 1
                prefixes = (prefix for prefix, uri in dict(self._scopes).items() if prefix and _is_google(uri or ""))
                self._item = _Item(self._count, self._depth, next(prefixes, None))
        elif self._depth == item.depth + 1:
            if namespace not in _FEED_NAMESPACES and not _is_google(namespace):
                name = f"{next((it for it, uri in reversed(self._scopes) if uri == namespace), None) or 'x'}:{name}"
            item.elements.append(_Element(name, self._expat.CurrentByteIndex, href=attributes.get("href", "")))
        else:
            item.elements[-1].parts.append("")

    def _end(self, _: str) -> None:
        if (item := self._item) and self._depth == item.depth:
            item.end, self._item = self._expat.CurrentByteIndex, None
            self._done.append(item)
        elif item:
            item.elements[-1].end = self._expat.CurrentByteIndex
            item.elements[-1].parts.append("")
        self._depth -= 1

    def _text(self, text: str) -> None:
        if self._item and self._depth > self._item.depth:
            self._item.elements[-1].parts[-1] += text

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise DataError(f"The XML has an entity of its own, {name!r}. Entities are not read: write out its text.")


class Feed(Table):
    """A row is an item, and its number counts the items."""

    suffixes = (".xml", ".rss", ".atom")

    @staticmethod
    def begins(start: bytes) -> bool:
        return bool(re.match(rb"<(\?xml|!--|!DOCTYPE|rss[\s>]|(\w+:)?feed[\s>]|rdf:RDF)", start))

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        with path.open("rb") as file:
            declared = _DECLARED.match(file.read(200))
        self.encoding = choose_encoding(path, hints.encoding or (declared[1].decode() if declared else None))
        self.columns = list({column: None for row in self.rows() for column in row.cells})
        if not self.columns:
            raise DataError("The feed has no <item> or <entry>.")

    def rows(self) -> Iterator[Row]:
        return (Row(item.number, item.cells()) for _, items in self._chunks() for item in items if item.elements)

    def can_hold(self, value: str) -> bool:
        return True

    def copy(self, out: Path, added: Sequence[str], changes: Changes) -> None:
        waiting, written = bytearray(), 0
        with open_copy(out, self.path, self.encoding) as file:
            for chunk, items in self._chunks():
                waiting += chunk
                for item in items:
                    source = bytes(waiting[: item.end - written])
                    file.write(self._changed(item, source, written, changes(item.number)))
                    del waiting[: len(source)]
                    written = item.end
            file.write(waiting.decode())

    def _changed(self, item: _Item, source: bytes, offset: int, cells: Mapping[str, str]) -> str:
        """`source` begins at `offset`, and ends before the item's end tag."""
        values = {name: _escaped(cell, self.encoding).encode() for name, cell in cells.items()}
        for element in reversed(item.elements):
            if element.name in values and (tag := _START_TAG.match(source, element.start - offset)):
                value = values.pop(element.name)
                if tag[0].endswith(b"/>"):
                    source = b"%s>%s</%s>%s" % (source[: tag.end() - 2], value, tag[1], source[tag.end() :])
                else:
                    source = source[: tag.end()] + value + source[element.end - offset :]
        if not values:
            return source.decode()
        before = source[: item.elements[0].start - offset]
        indent, body = before[len(before.rstrip()) :].decode(), source.rstrip()
        prefix, declaration = (item.prefix, "") if item.prefix else ("g", f' xmlns:g="{GOOGLE}"')
        new = (f"{indent}<{prefix}:{name}{declaration}>{it.decode()}</{prefix}:{name}>" for name, it in values.items())
        return body.decode() + "".join(new) + source[len(body) :].decode()

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        """A supplemental feed in RSS."""
        if not isinstance(like, Feed) or "id" not in columns or not set(columns).isdisjoint([*_TEXTS, "row"]):
            raise DataError("XML is written only for a feed that was read from XML. Choose another suffix.")
        with open_text(out, "utf-8", "w") as file:
            file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0" xmlns:g="{GOOGLE}">\n<channel>\n')
            file.write("  <title>Filled attributes</title>\n")
            for row in rows:
                # An element of another namespace than Google's means nothing to it.
                cells = ((name, row.get(name)) for name in columns if ":" not in name)
                lines = (
                    f"    <g:{name}>{_escaped(as_text(it))}</g:{name}>\n" for name, it in cells if not is_blank(it)
                )
                file.write(f"  <item>\n{''.join(lines)}  </item>\n")
            file.write("</channel>\n</rss>\n")

    def _chunks(self) -> Iterator[tuple[bytes, list[_Item]]]:
        parser = _Parser()
        with open_text(self.path, self.encoding) as file:
            while chunk := file.read(_CHUNK).encode(errors="surrogateescape"):
                yield chunk, parser.feed(chunk)
        yield b"", parser.feed(b"")


def _is_google(namespace: str) -> bool:
    return namespace.replace("https:", "http:").rstrip("/") == GOOGLE


def _escaped(text: str, encoding: str = "utf-8") -> str:
    return escape(_NOT_XML.sub(" ", text), quote=False).encode(encoding, "xmlcharrefreplace").decode(encoding)
