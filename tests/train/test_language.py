"""These download the two default encoders' files, as a user's first run does."""

import json

import pytest
import torch

from runtime import Extractor
from runtime.text.document import read_document
from train.command import main
from train.language import for_language
from train.models.encoder import load_pretrained
from train.models.vocabulary import trim_vocabulary
from train.recipe import make_recipe

TITLES = {
    "German": ["Damen Strickpullover aus Baumwolle, dunkelblau", "Edelstahl Trinkflasche für Kinder, auslaufsicher"],
    "French": ["Robe longue imprimée à fleurs pour femme", "Gourde isotherme en acier inoxydable, bleu marine"],
    "Spanish in capitals": ["CAMISETA DE ALGODON PARA MUJER", "ZAPATILLAS DE CUERO NEGRAS"],
    "Russian": ["Платье женское из хлопка, синее"],
    "Chinese": ["这款连衣裙采用纯棉面料"],
    "a tenth in Japanese": ["Red cotton shirt with long sleeves"] * 4 + ["赤いコットンシャツ 長袖のメンズ"],
}


def recipe_for(titles, **choices):
    return for_language(make_recipe(**choices), list(map(read_document, titles)))


@pytest.mark.parametrize("language", TITLES)
def test_other_languages_get_the_multilingual_encoder_and_a_note(language):
    recipe, (note,) = recipe_for(TITLES[language])
    assert "multilingual" in recipe.encoder and recipe.trims_vocabulary
    assert "a multilingual one is used" in note


@pytest.mark.parametrize(
    "titles",
    [
        ["Women's Cotton Crewneck Sweater, Navy", "Stainless Steel Bottle 750 ml"],
        ["Zorvex Quillith Sneaker", "Brumwick Oxtrel Loafer", "Kanoa Plexwyn Sandal"],
        ["X570 32GB 4000", "B12"],
    ],
)
def test_english_stays_even_with_many_brands_or_no_words(titles):
    assert recipe_for(titles) == (make_recipe(), [])


def test_an_encoder_that_the_user_names_stays():
    assert recipe_for(TITLES["Chinese"], encoder="own") == (make_recipe(encoder="own"), [])


@pytest.fixture(scope="module")
def trimmed():
    whole = load_pretrained(make_recipe().multilingual_encoder)
    tokenizer, vectors = whole.tokenizer, whole.encoder.get_input_embeddings().weight
    return tokenizer, vectors, trim_vocabulary(whole, list(map(read_document, TITLES["Russian"] + TITLES["Chinese"])))


def test_a_trimmed_vocabulary_is_small_and_its_pieces_keep_their_vectors(trimmed):
    tokenizer, vectors, own = trimmed
    kept = own.encoder.get_input_embeddings().weight
    assert len(kept) < len(vectors) / 4
    assert torch.equal(kept[own.tokenizer.ids("из")], vectors[tokenizer.ids("из")])
    for name in ("cls", "sep", "unk", "seen", "unseen"):
        assert torch.equal(kept[getattr(own.tokenizer.special, name)], vectors[getattr(tokenizer.special, name)])


def test_new_words_of_its_scripts_are_spelled_in_any_case_and_other_scripts_are_unknown(trimmed):
    tokenizer = trimmed[2].tokenizer
    for text in ("Шерстяной шарф, жёлтый", "黑色羊毛围巾", "Crème Brûlée 2½ oz (50%)"):
        assert tokenizer.special.unk not in tokenizer.ids(text)
        assert tokenizer.ids(text.upper()) == tokenizer.ids(text)
    assert tokenizer.special.unk in tokenizer.ids("قميص")


def test_reading_word_by_word_gives_the_tokens_of_the_whole_text(trimmed):
    tokenizer, text = trimmed[2].tokenizer, "Платье (хлопок), 纯棉面料 T恤 1,5 кг"
    assert tokenizer.tokenize(read_document(text)).ids == tokenizer.ids(text)


def test_a_chinese_catalogue_trains_and_exports_with_the_defaults(tmp_path, capsys):
    from export.command import main as export

    colours, fabrics, goods = (
        ["黑色", "白色", "红色", "蓝色"],
        ["纯棉", "羊毛", "真丝"],
        ["衬衫", "外套", "围巾", "长裙"],
    )
    rows = [
        {"text": f"新款{c}{f}{g}", "attributes": {"颜色": c, "材质": f}}
        for c in colours
        for f in fabrics
        for g in goods
    ]
    (data := tmp_path / "shop.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert main([str(data), "--out", str(tmp_path / "checkpoint"), "--epochs", "12"]) == 0
    assert "a multilingual one is used" in capsys.readouterr().out
    assert export([str(tmp_path / "checkpoint"), "--out", str(tmp_path / "model")]) == 0
    spans = Extractor.load(tmp_path / "model", "cpu").extract("新款红色羊毛手套")
    assert {name: span.text for name, span in spans.items()} == {"颜色": "红色", "材质": "羊毛"}
