import json
import re
from html.parser import HTMLParser

import pytest

from runtime.commands import evaluate

ROWS = [
    {"text": "Hollis Loafer, NAVY", "attributes": {"Brand": "Hollis", "Color": "Navy", "Size": None}},
    {"text": "Halvorsen Loafer, Red", "attributes": {"Brand": "Halvorsen", "Material": "not in the text"}},
    {"text": "Hollis Loafer, Black <img src=x onerror=alert(1)>", "attributes": {"Color": None, "<script>": "Loafer"}},
]


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    return str(tmp_path / "data.jsonl")


def test_it_scores_the_labelled_cells_beside_the_dictionary(model, data, capsys):
    assert evaluate.main([str(model), data, "--json", "--attributes", "Brand,Color,Size,Material"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["model"]["micro"] == {"precision": 75, "recall": 100, "f1": pytest.approx(600 / 7)}
    assert summary["dictionary"]["micro"]["recall"] == pytest.approx(200 / 3)
    cells = {name: group["cells"] for name, group in summary["groups"].items()}
    assert cells.pop("ambiguous names") + cells.pop("clear names") == 6
    assert cells == {"seen values": 2, "unseen values": 1, "frequent attributes": 6}
    assert (summary["absent_cells"], summary["false_answers"]) == (3, 1)


def test_it_leads_with_the_shops_cells_and_a_label_that_is_not_in_the_text_counts(model, data, capsys):
    options = [str(model), data, "--attributes", "Brand,Color,Size,Material"]
    assert evaluate.main([*options, "--json", "--min-confidence", "0"]) == 0
    fill = json.loads(capsys.readouterr().out)["fill"]
    counts = {name: (it["cells"], it["wrong"], it["recall"]) for name, it in fill["attributes"].items()}
    assert (counts["Brand"], counts["Color"], counts["Size"][2]) == ((2, 0, 100), (1, 1, 100), None)
    assert (fill["attributes"]["Material"]["cells"], fill["attributes"]["Material"]["recall"]) == (1, 0)
    assert fill["overall"]["written_recall"] == fill["overall"]["recall"] == 75
    assert evaluate.main(options) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("Against the shop's 4 filled cells")
    assert printed.index("At a minimum confidence of 0.8") < printed.index("Span scores")


def test_it_shows_what_added_values_change_and_compares_two_models(model, data, tmp_path, capsys):
    (tmp_path / "values.json").write_text(json.dumps({"<script>": ["Loafer"], "Color": ["Navy"]}))
    options = ["--json", "--values", str(tmp_path / "values.json"), "--against", str(model)]
    assert evaluate.main([str(model), data, *options]) == 0
    summary = json.loads(capsys.readouterr().out)
    [(group, change)] = summary["added_values"].items()
    assert (group, change["before"]["micro"]["f1"], change["after"]["micro"]["f1"]) == ("unseen attributes", 0, 100)
    assert summary["fill"]["against"]["only_first_right"] == 1
    assert (summary["against"]["only_first_right"], summary["against"]["only_second_right"]) == (1, 0)


def test_the_report_stands_alone_and_product_text_stays_text(model, data, tmp_path, capsys):
    assert evaluate.main([str(model), data, "--report", str(tmp_path / "report.html")]) == 0
    assert "not trained on these" in capsys.readouterr().err
    page, tags = (tmp_path / "report.html").read_text(encoding="utf-8"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert [tag for tag, _ in tags].count("svg") == 2
    assert not any(tag in ("script", "img", "link") or {"src", "href"} & values.keys() for tag, values in tags)
    assert re.search(r'<th scope="row">Size</th>.*?<td class="number">–</td>', page)
    assert "<mark>Black</mark> &lt;img" in page
