import json

import pyarrow
import pytest
from pyarrow import parquet

from runtime import DataError
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.question import Answer, Question
from runtime.catalogue.reading import read_catalogue

CONTEXT = "Zoë met Ann."
QAS = [
    {"id": "1", "question": "Who met?", "answers": [{"text": "Zoë", "answer_start": 0}]},
    {"id": "2", "question": "Why?", "answers": [], "is_impossible": True, "plausible_answers": [{"text": "Ann"}]},
]
SQUAD = {"version": "v2.0", "data": [{"title": "T", "paragraphs": [{"qas": QAS, "context": CONTEXT}]}]}
EXPECTED = [Question("Who met?", CONTEXT, (Answer("Zoë", 0),), "T"), Question("Why?", CONTEXT, (), "T")]
HUGGING_FACE = [
    {"title": "T", "context": CONTEXT, "question": "Who met?", "answers": {"text": ["Zoë"], "answer_start": [0]}},
    {"title": "T", "context": CONTEXT, "question": "Why?", "answers": {"text": [], "answer_start": []}},
]


def read(path, content):
    path.write_bytes(content)
    return read_catalogue(path, ColumnChoice()).questions


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"sort_keys": True}])
def test_squad_json_reads_alike_however_it_was_saved(tmp_path, encoding, style):
    assert read(tmp_path / "a.json", json.dumps(SQUAD, ensure_ascii=False, **style).encode(encoding)) == EXPECTED


def test_the_hugging_face_form_reads_from_json_lines_and_parquet(tmp_path):
    assert read(tmp_path / "a.jsonl", "\n".join(map(json.dumps, HUGGING_FACE)).encode()) == EXPECTED
    parquet.write_table(pyarrow.Table.from_pylist(HUGGING_FACE), tmp_path / "a.parquet")
    assert read_catalogue(tmp_path / "a.parquet", ColumnChoice()).questions == EXPECTED


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"version": 1, "data": rows}])
@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_of_rows_reads_as_json_lines_do(tmp_path, wrap, indent):
    assert read(tmp_path / "a.json", json.dumps(wrap(HUGGING_FACE), indent=indent).encode()) == EXPECTED


def test_flattened_squad_columns_and_a_chosen_context_are_read(tmp_path):
    (tmp_path / "a.csv").write_text(
        f"title,question,passage,answer_text,answer_start,Is_Impossible\nT,Who met?,{CONTEXT},Zoë,0,False\n"
        f"T,Why?,{CONTEXT},,,TRUE\n",
        encoding="utf-8",
    )
    assert read_catalogue(tmp_path / "a.csv", ColumnChoice(text=["passage"])).questions == EXPECTED


def test_in_a_table_a_blank_answer_is_unknown_and_not_unanswerable(tmp_path):
    questions = read(
        tmp_path / "a.csv", b"Question,Context,Answer\nWho?,Ann ran.,Ann\nWhy?,Ann ran.,n/a\nHow?,Ann ran.,\n"
    )
    assert [question.answers for question in questions] == [(Answer("Ann"),), (), None]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", json.dumps(SQUAD)[:-9], "SQuAD JSON"),
        ("a.json", json.dumps(SQUAD).replace('"context"', '"passage"'), "context"),
        ("a.jsonl", '{"question": "", "context": "a"}', "row 1: it has no question"),
        ("a.jsonl", '{"question": "q", "context": "a", "answers": [{"answer_start": 1}]}', "needs a text"),
        ("a.csv", "question,context,answers\nq,a,\"{'text': ['a']}\"", "list saved as text"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, cause):
    with pytest.raises(DataError, match=cause):
        read(tmp_path / name, content.encode())
