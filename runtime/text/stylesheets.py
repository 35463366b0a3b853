"""CSS that stands in a text as words, because an export has stripped the <style> tags around it."""

from collections.abc import Iterator

import regex

_PROPERTY = r"[*_-]{0,2}[a-z][a-z-]*+\s*+:"
# The last rule of a description that was cut short has no closing brace.
_BLOCK = regex.compile(rf"(?<!\{{)\{{\s*+{_PROPERTY}[^{{}}<>]*+(?:\}}|\Z)", regex.IGNORECASE)
# "Mug {color: navy}" states a value. With no selector, only a property that no product has marks a block as CSS.
_ONLY_IN_CSS = regex.compile(
    r"[{;]\s*+(?:(?:font|text|background|border|line|list|margin|padding|mso|-webkit|-moz)-[a-z-]++|margin|float)\s*+:"
    r"|!important",
    regex.IGNORECASE,
)
_TAG = (
    r"(?<![\w<-]|</)(?:a|b|body|br|div|em|h[1-6]|html|i|img|li|ol|p|span|strong|table|tbody|td|th|tr|ul|\*)"
    r"(?![\w-])"
)
# A class or an id, a pseudo-class, or an attribute.
_QUALIFIER = (
    r"(?:(?<!=)[.#][A-Za-z_][\w-]{0,80}|::?[a-z-]{1,30}(?:\([^()]{0,40}\))?|\[[a-z-]{1,30}[~|^$*]?=[^\[\]<>]{1,80}\])"
)
_QUALIFIED = rf"(?:{_TAG})?{_QUALIFIER}{{1,8}}"
_COMPOUND = rf"(?:{_QUALIFIED}|{_TAG})"
_COMBINATOR = r"(?:\s{0,20}[,>+~]\s{0,20}|\s{1,20})"
# It is matched backwards from the block. The "table" of "Oak table p {…}" is no selector, so a bare tag opens one only
# if it stands alone or before a comma.
_SELECTOR = regex.compile(
    rf"""(?r) (?:{_TAG}\s{{0,20}},\s{{0,20}}){{0,30}}
    (?:{_QUALIFIED}(?:{_COMBINATOR}{_COMPOUND}){{0,30}}|{_TAG}|@[a-z-]{{1,20}}) \s{{0,20}}""",
    regex.VERBOSE,
)
# What else a stylesheet has between its rules: comments, imports, and the two ends of a query.
_OPENING = r"/\*[^*]{0,500}\*/|@(?:media|supports|keyframes)[^{}]{0,200}\{|@import\s[^;]{0,500};"
_BEFORE = regex.compile(rf"(?r)(?:(?:{_OPENING})\s{{0,100}}){{0,10}}")
_AFTER = regex.compile(r"(?:\s*+\})*+")


def find_css(text: str) -> Iterator[tuple[int, int]]:
    """The places of the rules, in order."""
    done = 0
    for block in _BLOCK.finditer(text):
        selector = _SELECTOR.match(text, done, block.start())
        if selector or _ONLY_IN_CSS.search(block[0]):
            before, after = _BEFORE.match(text, done, (selector or block).start()), _AFTER.match(text, block.end())
            assert before and after
            yield before.start(), (done := after.end())
