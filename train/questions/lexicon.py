"""How a model for questions reads: as Hugging Face's do, so that either can continue from the other."""

from typing import Any

from runtime.errors import ModelError
from runtime.knowledge import Knowledge
from runtime.lexicon import Lexicon, QuestionForm, Settings, Syntax
from runtime.schema import Schema
from runtime.text.tokenizing import SpecialTokens, Tokenizer
from train.encoder import positions, special_ids
from train.recipe import QUESTION_TOKENS

# With a usual question, that is the 384 tokens that such models are trained on.
_WINDOW_TOKENS = 360
_LONGEST_ANSWER = 30


def question_lexicon(
    words: Any, config: Any, question_tokens: int = QUESTION_TOKENS, syntax: Syntax | None = None
) -> Lexicon:
    """From a Hugging Face tokenizer and configuration."""
    cls, sep, pad, unk = special_ids(words)
    special = SpecialTokens(cls, sep, pad, unk, seen=sep, unseen=sep)
    form = _question_form(words)
    room = positions(config) - len(form.before + form.between + form.after)
    question = min(question_tokens, room // 3)
    window = min(_WINDOW_TOKENS, room - question)
    settings = Settings(
        reader="pair",
        special_tokens=special,
        window_tokens=window,
        query_tokens=question,
        longest_span=min(_LONGEST_ANSWER, window // 2),
        questions=form,
        syntax=syntax,
    )
    return Lexicon(
        settings, Tokenizer(words.backend_tokenizer.to_str(), special, prose=True), Knowledge(), Schema((), {})
    )


def _question_form(words: Any) -> QuestionForm:
    pair = words("a", "b")
    ids, parts = pair["input_ids"], pair.sequence_ids()
    question, text = ([at for at, part in enumerate(parts) if part == number] for number in (0, 1))
    if ids[0] != words.cls_token_id or not question or not text:
        raise ModelError(f"{words.name_or_path!r} is not BERT-like: its tokenizer does not begin a pair with CLS.")
    return QuestionForm(
        before=tuple(ids[: question[0]]),
        between=tuple(ids[question[-1] + 1 : text[0]]),
        after=tuple(ids[text[-1] + 1 :]),
        text_segment=pair["token_type_ids"][text[0]] if "token_type_ids" in pair else 0,
    )
