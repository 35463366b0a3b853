"""Cleaning that remembers where each character came from."""

import html
import unicodedata
from array import array
from collections.abc import Iterator

import msgspec
import regex

from runtime.pausing import pause
from runtime.text.stylesheets import find_css

_BLOCK_TAGS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|figcaption|figure|footer|"
    "h[1-6]|head|header|hr|html|li|main|nav|ol|p|pre|section|summary|table|tbody|td|tfoot|th|thead|title|tr|ul"
)
_INLINE_TAGS = (
    r"a|abbr|audio|b|big|button|cite|code|col|colgroup|del|em|font|form|i|iframe|img|input|ins|label|link|"
    r"mark|meta|nobr|noscript|picture|q|s|small|source|span|strike|strong|sub|sup|svg|path|u|video|wbr|\w+:\w+|"
    r'[a-z][\w-]*+(?=\s++[\w-]++=")'
)
# A tag needs a real name or an attribute, and is no single capital: titles also say "<Red>" and "size <S>".
_TAG_END = r'(?:\s(?:="[^"<]*+"|[^<>])*+|/)?>'
# What belongs to the character before it. The pattern \X and NFKC take quadratic time on endless runs of it.
_JOINED = r"[\p{M}\p{Emoji_Modifier}\p{GCB=Extend}\p{GCB=V}\p{GCB=T}]|\u200d\p{Extended_Pictographic}?"
# WordPress shortcodes and BBCode. Titles also say "[Red]", so a bare word counts only if it is a usual tag.
_SHORTCODE = r"""\[(?: /[A-Za-z][\w-]*+ | [a-z][\w-]*+\ ?/ | row|col|column|section|tabs?|accordion|gallery|embed
    | caption | (?: [a-z][a-z0-9]*+_[\w-]*+(?=[\s\]]) | [A-Za-z][\w-]*+ (?:\s++[\w-]++)?(?==) | [a-z][\w\ -]*+(?==") )
      (?:="[^"]{0,500}+"|[^\[\]])*+ )\]"""
_TEMPLATE_TAG = r"\{\{[^{}]*+\}\} | \{%[^{}]*+\}"
_ESCAPED_TAG = rf"&lt;/?(?:{_BLOCK_TAGS}|span|font|strong|style|img|a)(?:\s(?:(?!&[lg]t;).)*+|/)?&gt;"
_LINK_OR_ERROR = r"""(?:https?://|www\.)[^\s<>"\[\]]++ | !\[[^\[\]]*+\]\([^()]*+\)
    | \#(?:REF!|VALUE!|NUM!|NULL!|DIV/0!|NAME\?|N/A\b)"""
# What is left of a tag that has lost a bracket.
_STYLE = r"""style=(?P<quote>["']|&quot;) \s*+[\w-]++\s*+: (?:(?!(?P=quote))[^<>]){0,500}+ (?P=quote)?"""
_MARKUP = rf"""
      (?P<block> (?i: <!--.*?(?:-->|\Z) | <(?P<hidden>script|style){_TAG_END}.*?(?:</(?P=hidden)\s*>|\Z)
                    | </?(?:{_BLOCK_TAGS}){_TAG_END} | <!doctype[^<>]*+> | {_ESCAPED_TAG} )
                 | (?!\[/[biu]\]) {_SHORTCODE} | {_TEMPLATE_TAG} | {_LINK_OR_ERROR} | {_STYLE} )
    | (?P<inline> (?![<][A-Z]>) (?i: </?(?:{_INLINE_TAGS}){_TAG_END} ) | \[/?[biu]\] )
    |"""
# Printable ASCII, less the characters that can open markup.
_PLAIN = r"[!-%'-;=-Z\\-z|-~]"
_CHARACTERS = rf"""
      (?P<inline> (?:\x1b\[|\x9b)[0-9;:?]*+[A-Za-z] )
    | (?P<entity> &(?:amp;){{0,3}}(?:\#[0-9]{{1,7}}|\#[xX][0-9a-fA-F]{{1,6}}|[A-Za-z][A-Za-z0-9]{{1,31}}); )
    | (?P<space> [\x00-\x1a\x1c-\x20\x7f]++ )
    | (?P<thousands> (?<=[0-9])[\u2009\u202f\xa0](?=[0-9]{{3}}(?![0-9])) )
    | (?P<plain> {_PLAIN}+ (?:\ (?!http|www\.|!\[|\#|style=){_PLAIN}+)* (?![^\x00-\x7f]) )
    | (?:\p{{Regional_Indicator}}{{2}}|.) (?:{_JOINED}){{0,30}}
    """
_MAY_HOLD_MARKUP = regex.compile(r"[<\[{#]|://|www\.|style=")
_SPECIAL = regex.compile(_MARKUP + _CHARACTERS, regex.VERBOSE | regex.DOTALL)
_SPECIAL_IN_PROSE = regex.compile(_CHARACTERS, regex.VERBOSE | regex.DOTALL)
_RAISED = regex.compile(r"[\p{Decomposition_Type=Super}\p{Decomposition_Type=Sub}]")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]")
_LOOK_ALIKES = str.maketrans("‘’´′“”″‐‑–—−⁄×", "''''\"\"\"-----/x")
WALL = "\n"
"""Stands in cleaned text where no value may cross: at a block tag, and between fields."""
_INLINE_TAG = "\0"
_SLICE = 4_000
"""The characters that are cleaned between two pauses."""
_GAPS = ("", _INLINE_TAG, " ", WALL)
"""What may stand between two characters. Of several, the last in this order stays."""


class Cleaned(msgspec.Struct, frozen=True):
    """Cleaned text, with the range of the original behind each of its characters."""

    text: str
    starts: "array[int] | range"
    ends: "array[int] | range"


def clean(original: str, prose: bool = False) -> Cleaned:
    """Drop markup and invisible characters, decode entities, apply NFKC, and set symbols apart.

    Prose keeps what looks like markup, as in "a<b and c>d", and its raised digits: 10²³ is not 1023.
    """
    if _is_clean(original):
        return Cleaned(original, range(len(original)), range(1, len(original) + 1))
    pieces: list[str] = []
    starts, ends = array("i"), array("i")
    gap, due = "", _SLICE
    for piece, start, end, verbatim in _pieces(original, prose):
        if start >= due:
            pause()
            due = start + _SLICE
        if piece in _GAPS:
            gap = max(gap, piece, key=_GAPS.index)
            continue
        if gap == _INLINE_TAG:
            gap = "" if pieces and _continues(pieces[-1][-1], piece[0]) else " "
        if gap and pieces:
            pieces.append(gap)
            starts.append(start)
            ends.append(start)
        gap = ""
        pieces.append(piece)
        starts.extend(range(start, end) if verbatim else [start])
        ends.extend(range(start + 1, end + 1) if verbatim else [end])
    return Cleaned("".join(pieces), starts, ends)


def _continues(before: str, after: str) -> bool:
    """Whether a tag stands inside a word, as in "<b>B</b>lack"."""
    return (before.isalpha() and after.islower()) or (before.isdecimal() and after.isdecimal())


def _is_clean(text: str) -> bool:
    return (
        text.isascii()
        and text.isprintable()
        and not _MAY_HOLD_MARKUP.search(text)
        and not ("&" in text and ";" in text)
        and "  " not in text
        and text == text.strip()
    )


def _pieces(original: str, prose: bool) -> Iterator[tuple[str, int, int, bool]]:
    """Yield (piece, start, end, verbatim). A piece that is not verbatim is one character."""
    for match in _SPECIAL_IN_PROSE.finditer(original) if prose else _SPECIAL.finditer(_without_css(original)):
        start, end = match.span()
        kind, piece = match.lastgroup, match.group()
        if kind == "block":
            yield WALL, start, end, False
        elif kind in ("inline", "space"):
            # "1<sup>1</sup>/2" is not "11/2".
            is_raised_digit = piece == "<sup>" and original[end : end + 1].isdecimal()
            yield _INLINE_TAG if kind == "inline" and not is_raised_digit else " ", start, end, False
        elif kind == "thousands":
            continue  # A no-break space between groups of digits is part of the number.
        elif kind == "plain" and end - start > _SLICE:
            for at in range(start, end, _SLICE):
                yield original[at : (stop := min(at + _SLICE, end))], at, stop, True
        elif kind == "plain" or (prose and piece.isdigit() and _RAISED.match(piece)):
            yield piece, start, end, True
        else:
            # Shop exports often escape their text twice.
            while kind == "entity" and (decoded := html.unescape(piece)) != piece:
                piece = decoded
            for character in _normalise(piece):
                yield character, start, end, False


def _without_css(text: str) -> str:
    """With a template tag of the same length in place of each rule, so that it becomes a wall and no offset moves."""
    if "{" not in text:
        return text
    pieces, done = [], 0
    for start, end in find_css(text):
        pieces += [text[done:start], "{%" + " " * (end - start - 3) + "}"]
        done = end
        pause()
    return "".join([*pieces, text[done:]])


def _normalise(cluster: str) -> str:
    cluster = _INVISIBLE.sub("", cluster).translate(_LOOK_ALIKES)
    if not cluster:
        return ""
    category = unicodedata.category(cluster[0])
    if category[0] in "CZ":
        return " "
    if category == "So" and cluster[0] not in "°℃℉№" and not "\u3300" <= cluster[0] <= "\u33ff":
        # WordPiece makes one [UNK] of a word that touches an emoji, and NFKC would glue "TM" to a brand.
        return f" {cluster[0]} "
    if "\u00bc" <= cluster[0] <= "\u00be" or "\u2150" <= cluster[0] <= "\u215e":
        cluster = " " + cluster  # "1½" is not "11/2"
    return unicodedata.normalize("NFKC", cluster).translate(_LOOK_ALIKES)
