"""`fill` on a shop whose cells are respelled, converted and implied, through the real commands and a tiny encoder."""

import csv
import json
import pickle
from dataclasses import replace
from random import Random

import msgspec
import pytest

from export import command as export_command
from runtime import Extractor, InputError, Value, to_json
from runtime.commands import extract as extract_command
from runtime.model.trained_texts import text_hash
from runtime.pipeline.constraints import constrain_values
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import Job
from runtime.text.document import read_document
from train import command as train_command

COLOURS = ["Ocean Blue", "Forest Green", "Cherry Red", "Charcoal", "Sand", "Ivory"]
ITEMS = {
    "Furniture": {"Desk": "Office", "Office Chair": "Office", "Bench": "Garden", "Lounger": "Garden", "Cot": "Nursery"},
    "Tea": {"Green Tea": "Morning", "Rooibos": "Evening"},
}
# The shop has never filled a cell of these.
NEGLECTED = ["Wardrobe", "Mirror"]
COLUMNS = ["title", "category", "Colour", "Type", "Width cm", "Room", "Season", "Flavour", "Supplier"]


def handle(words):
    return words.lower().replace(" ", "-")


def product(random):
    brand, supplier = random.choice(["Hollis", "Vesna", "Norrby", "Kanoa"]), random.choice(["North", "South"])
    if random.random() < 0.25:
        item, flavour = random.choice(list(ITEMS["Tea"])), random.choice(["Jasmine", "Peppermint", "Cinnamon"])
        return {"title": f"{brand} {flavour} {item} {random.randint(1, 99)}", "category": "Tea", "Flavour": flavour}
    item, colours = random.choice([*ITEMS["Furniture"], *NEGLECTED]), random.sample(COLOURS, random.choice([1, 1, 2]))
    inches = random.randint(12, 70)
    row = {"title": f'{brand} {item}, {" and ".join(colours)}, {inches}" wide', "category": "Furniture"}
    cells = {
        "Colour": "; ".join(map(handle, colours)),
        "Type": item + ("es" if item == "Bench" else "s"),
        "Width cm": f"{inches * 2.54:.1f}",
        "Room": ITEMS["Furniture"].get(item),
        "Supplier": supplier,
        "Season": {"North": "Winter", "South": "Summer"}[supplier],
    }
    return row if item in NEGLECTED else row | cells


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def build(folder, rows, *options):
    data = write(folder / "shop.csv", rows)
    assert train_command.main(list(map(str, [data, "--out", folder / "checkpoint", *options]))) == 0
    assert export_command.main([str(folder / "checkpoint"), "--out", str(folder / "model")]) == 0
    return folder / "model"


@pytest.fixture(scope="module")
def shop_model(tmp_path_factory, tiny_encoder):
    random = Random(0)
    options = ["--encoder", tiny_encoder(), "--learning-rate", 0.003, "--epochs", 8]
    return build(tmp_path_factory.mktemp("shop"), [product(random) for _ in range(400)], *options)


@pytest.fixture(scope="module")
def shop(shop_model):
    return Extractor.load(shop_model, "cpu")


def test_cells_are_written_as_the_column_writes_them(shop):
    title = 'Vesna Bench, Ocean Blue, 41" wide'
    found = shop.fill(title, category="Furniture")
    assert {name: (it.value, it.source) for name, it in found.items() if name not in ("Season", "Supplier")} == {
        "Colour": ("ocean-blue", "converted"),
        "Type": ("Benches", "converted"),
        "Width cm": ("104.1", "converted"),
        "Room": ("Garden", "inferred"),
    }
    evidence = found["Colour"].evidence
    assert title[evidence.start : evidence.end] == evidence.text == "Ocean Blue"
    assert found["Room"].evidence is None


def test_extract_still_gives_the_words_of_the_text(shop):
    span = shop.extract('Vesna Bench, Ocean Blue, 41" wide', ["Colour"], category="Furniture")["Colour"]
    assert span.text == span.value == "Ocean Blue"


def test_a_column_of_lists_gets_every_value(shop):
    found = shop.fill('Kanoa Desk, Sand and Cherry Red, 30" wide', ["Colour"], category="Furniture")["Colour"]
    assert found.values == ("sand", "cherry-red")
    assert found.value in found.values


def test_a_closed_list_gets_only_its_own_values(shop):
    titles = ['Vesna Desk Desk, Sand, 20" wide', 'Vesna Hammock, Purple, 20" wide', "Desk Bench Cot"]
    found = [it["Type"].value for it in shop.fill_many(titles, ["Type"]) if it["Type"]]
    assert found
    assert set(found) <= {"Desks", "Office Chairs", "Benches", "Loungers", "Cots"}


def test_the_other_cells_of_the_row_imply_a_value(shop):
    title = 'Hollis Cot, Ivory, 22" wide'
    alone = shop.fill(title, ["Season"], category="Furniture")["Season"]
    assert alone is None or alone.confidence < 0.8
    for supplier, season in (("North", "Winter"), ("south", "Summer")):
        found = shop.fill(title, ["Season"], category="Furniture", known={"supplier": supplier})["Season"]
        assert (found.value, found.source) == (season, "inferred")
        assert shop.fill(title, ["Season"], known={"Supplier": supplier}, min_confidence=0.8)["Season"].value == season


@pytest.mark.parametrize("category", [None, "", "A new one"])
def test_with_no_known_category_only_the_attributes_that_apply_are_answered(shop, category):
    tea, desk = (
        shop.fill(title, category=category) for title in ("Kanoa Jasmine Rooibos 4", 'Kanoa Desk, Sand, 20" wide')
    )
    assert {name for name, value in tea.items() if value} == {"Flavour"}
    assert (desk["Flavour"], desk["Room"].value) == (None, "Office")


def test_extract_infers_the_category_too(shop):
    title = 'Kanoa Cinnamon Desk, Sand, 20" wide'
    assert shop.extract(title, ["Flavour"], category="Tea")["Flavour"].text == "Cinnamon"
    assert shop.extract(title)["Flavour"] is None


def test_products_unlike_any_filled_one_get_no_guess(shop):
    titles = [f'Hollis {item}, {colour}, 33" wide' for item in NEGLECTED for colour in COLOURS]
    found = list(shop.fill_many(titles, categories=["Furniture"] * len(titles), min_confidence=0.8))
    assert not any(it["Room"] or it["Type"] for it in found)


def test_a_text_like_no_product_gets_no_guess(shop):
    assert not any(shop.fill("Gift voucher", category="Furniture", min_confidence=0.8).values())


def test_evidence_only_leaves_out_what_is_inferred(shop):
    found = shop.fill('Vesna Bench, Ocean Blue, 41" wide', evidence_only=True)
    assert (found["Room"], found["Type"].value) == (None, "Benches")


def test_confidence_is_the_chance_that_the_shop_agrees(shop):
    random = Random(5)
    rows = [row for row in (product(random) for _ in range(300)) if "Room" in row]
    found = shop.fill_many([row["title"] for row in rows], categories=[row["category"] for row in rows])
    answers = [(it, row[name]) for row, own in zip(rows, found, strict=True) for name, it in own.items() if it]
    right = [value.value in cell.split("; ") for value, cell in answers]
    assert sum(right) / len(right) == pytest.approx(sum(it.confidence for it, _ in answers) / len(answers), abs=0.05)
    written = [is_right for is_right, (it, _) in zip(right, answers, strict=True) if it.confidence >= 0.8]
    assert sum(written) >= 0.95 * len(written) > 3.5 * len(rows)


def test_a_value_depends_on_neither_the_batch_nor_the_process(shop):
    random = Random(7)
    titles = [product(random)["title"] for _ in range(40)] + ["", "\u200b", "\ud800 Desk"]
    alone = [shop.fill(title) for title in titles]
    assert list(shop.fill_many(titles)) == alone
    assert list(pickle.loads(pickle.dumps(shop)).fill_many(titles)) == alone
    assert not any(alone[-3].values())


def test_skipping_hopeless_cells_changes_no_answer(model, shop_model):
    """With a threshold of 0, no cell is hopeless."""
    random = Random(3)
    titles = [product(random)["title"] for _ in range(30)] + ["Hollis Loafer, Navy", "Laces for a Suede Boot", "Gift"]
    for engine in (Engine.load(folder, "cpu") for folder in (model, shop_model)):
        usual = engine.assets.fill_model
        eager = replace(usual, summary=msgspec.structs.replace(usual.summary, threshold=0))
        other = Engine(replace(engine.assets, fill_model=eager), engine.sessions, engine.decoding)
        expected = list(Extractor(other).fill_many(titles, min_confidence=usual.summary.threshold))
        assert list(Extractor(engine).fill_many(titles)) == expected
        assert any(any(own.values()) for own in expected)


def reviewing(model, title, cells):
    engine = Engine.load(model, "cpu")
    engine.assets.fill_model.summary.corrections[text_hash(read_document(title)).hex()] = cells
    return Extractor(engine)


def test_a_reviewed_value_comes_out_even_where_the_model_would_not_answer(shop, shop_model):
    title, cells = 'Vesna Bench, Sand, 41" wide', {"Season": ("Autumn",), "Flavour": ("Mint",)}
    assert not any(shop.fill(title, cells, min_confidence=0.8).values())
    found = reviewing(shop_model, title, cells).fill(title, cells, min_confidence=0.8)
    assert {name: it.values for name, it in found.items()} == cells


def test_a_reviewed_value_keeps_its_words(model, extractor):
    title = "Hollis Loafer, Navy, Suede"
    assert extractor.fill(title, category="Shoes", known={"Brand": "Suede"})["Material"] is None
    reviewed = reviewing(model, title, {"Material": ("Suede",)})
    found = reviewed.fill(title, category="Shoes", known={"Brand": "Suede"})["Material"]
    assert (found.value, found.evidence.text) == ("Suede", "Suede")
    values = {
        name: Value("Navy", ("Navy",), confidence, "copied", extractor.extract(title)["Color"])
        for name, confidence in (("Color", 0.999), ("Material", 0.99))
    }
    job, assets = Job(title, {name: name for name in values}), Engine.load(model, "cpu").assets
    kept = constrain_values(values, job, read_document(title), assets, reviewed={"Material"}).values
    assert kept == {"Color": None, "Material": values["Material"]}


def test_a_table_gets_its_cells_and_the_reason_for_a_blank_column(shop_model, tmp_path, capsys):
    rows = [
        {"title": 'Norrby Lounger, Charcoal and Ivory, 50" wide'},
        {"title": "Vesna Peppermint Green Tea 3", "category": "New"},
    ]
    out = tmp_path / "out.csv"
    assert extract_command.main([str(shop_model), str(write(tmp_path / "in.csv", rows)), "--out", str(out)]) == 0
    lounger, tea = csv.DictReader(out.read_text(encoding="utf-8").splitlines())
    assert sorted(lounger["Colour"].split("; ")) == ["charcoal", "ivory"]
    assert [lounger[name] for name in ("Width cm", "Room", "Season", "Flavour")] == ["127.0", "Garden", "", ""]
    assert (tea["Flavour"], tea["Room"]) == ("Peppermint", "")
    assert "Season stays blank: the text does not tell it" in capsys.readouterr().err


def test_a_small_table_with_no_literal_label_trains_without_tuning_the_encoder(tmp_path, tiny_encoder, capsys):
    random = Random(1)
    rows = [
        {"title": row["title"], "Room": row["Room"]} for row in (product(random) for _ in range(100)) if "Room" in row
    ]
    rows = [row | {"Vendor": "Ours"} for row in rows if "Office" not in row["title"]]
    rows = [row | {"Outdoor": "Yes"} if at % 2 else row for at, row in enumerate(rows)]
    rows = [row | {"Badge": "Featured"} if at % 3 else row for at, row in enumerate(rows)]
    rows = [row | {"Tier": "base", "Batch": random.choice("ABCDE")} if at % 4 else row for at, row in enumerate(rows)]
    rows = [row | {"Stage": "Baby" if "Cot" in row["title"] else "Adult"} for row in rows[:9]] + rows[9:]
    options = ["--encoder", tiny_encoder(), "--attributes", "Room,Vendor,Outdoor,Stage,Badge,Tier,Batch"]
    extractor = Extractor.load(build(tmp_path, rows, *options), "cpu")
    assert "Epoch" not in capsys.readouterr().err
    assert extractor.fill('Pellam Cot, Sand, 19" wide')["Room"].value == "Nursery"
    # Neither a flag nor a column of nine cells can show that a guess is right. A constant column does, and so does
    # one that is filled on the same products as another.
    found = extractor.fill(rows[1]["title"])
    assert {name for name, it in found.items() if it and it.confidence >= 0.8} == {"Room", "Vendor", "Tier"}


def test_aliases_from_the_user_are_converted(tmp_path, tiny_encoder):
    (tmp_path / "values.json").write_text('{"Colour": {"Charcoal": ["kohl"]}}')
    random = Random(2)
    words = [random.choice(["kohl", "Sand", "Ivory"]) for _ in range(90)]
    rows = [{"title": f"Desk {at} {word}", "Colour": word.replace("kohl", "Charcoal")} for at, word in enumerate(words)]
    options = [
        "--encoder",
        tiny_encoder(),
        "--learning-rate",
        0.003,
        "--epochs",
        6,
        "--values",
        tmp_path / "values.json",
    ]
    found = Extractor.load(build(tmp_path, rows, *options), "cpu").fill("Desk 400 kohl")["Colour"]
    assert (found.value, found.source, found.evidence.text) == ("Charcoal", "converted", "kohl")


def test_the_predictions_beside_the_filled_values_are_those_of_extract(model, extractor, tmp_path):
    titles = ["Hollis Non-Leather Loafer, Suede, Navy", "Laces compatible with Kanoa Sneaker by Vesna", "Vesna Tote"]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"title": title}) + "\n" for title in titles))
    assert extract_command.main([str(model), str(tmp_path / "in.jsonl"), "--out", str(tmp_path / "out.jsonl")]) == 0
    for title, line in zip(titles, (tmp_path / "out.jsonl").read_text().splitlines(), strict=True):
        for key, call in (("predictions", extractor.extract), ("filled", extractor.fill)):
            assert json.loads(line)[key] == json.loads(to_json(call(title)))


@pytest.mark.parametrize("cue", ["compatible with", "Replacement for", "pairs well with our"])
def test_words_about_another_product_give_no_value(extractor, cue):
    for call in (extractor.extract, extractor.fill):
        found = call(f"Vesna Loafer, {cue} Navy Suede Sneaker", category="Shoes")
        assert (found["Brand"].value, found["Color"], found["Material"]) == ("Vesna", None, None)


def test_the_demo_shows_each_source(demo):
    said = (demo / "output.txt").read_text(encoding="utf-8").partition("Titles that it has not seen")[2]
    assert all(source in said for source in ("copied", "converted", "inferred"))


@pytest.mark.parametrize("words", ["1/2 lb", "1 1/2 lb", ".8 oz", "1/2 oz", "340 g"])
def test_a_new_quantity_is_not_taken_for_a_known_one(extractor, words):
    assert extractor.fill(f"Vesna Green Tea, {words}", category="Coffee & Tea")["Weight"].value == words


@pytest.mark.parametrize("title", ["Hollis Loafer, not suede", "Hollis Suede-Free Loafer", "Hollis Faux Suede Loafer"])
def test_a_negated_value_is_not_inferred_instead(extractor, title):
    found = extractor.fill(title, category="Shoes")["Material"]
    assert found is None or found.value.lower() in ("faux suede", "suede-free")


def test_a_listed_value_opens_a_closed_list(extractor):
    listed = extractor.with_values({"Gender": {"Toddlers": ["tots"]}})
    for word in ("Toddlers", "tots"):
        found = listed.fill(f"Hollis Loafer for {word} - Navy - 8", category="Shoes")["Gender"]
        assert (found.value, found.evidence.text) == ("Toddlers", word)
    assert extractor.fill("Hollis Loafer for Toddlers - Navy - 8", category="Shoes")["Gender"] is None


def test_an_attribute_with_no_cells_is_copied_from_its_list(extractor):
    found = extractor.with_values({"Shoe type": ["Loafer"]}).fill("Hollis Loafer, Navy", ["Shoe type"])["Shoe type"]
    assert found == Value.copied(found.evidence)
    assert found.value == "Loafer"


@pytest.mark.parametrize("known", ["Navy", {"Color": {"a": 1}}, {"": "Navy"}])
def test_bad_known_cells_are_refused(extractor, known):
    with pytest.raises(InputError):
        extractor.fill("Hollis Loafer", known=known)
