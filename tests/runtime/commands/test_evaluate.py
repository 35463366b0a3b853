import json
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
    assert {name: group["cells"] for name, group in summary["groups"].items()} == {"seen values": 2, "unseen values": 1}
    assert (summary["absent_cells"], summary["false_answers"]) == (3, 1)


def test_the_report_stands_alone_and_product_text_stays_text(model, data, tmp_path, capsys):
    assert evaluate.main([str(model), data, "--report", str(tmp_path / "report.html")]) == 0
    assert "not trained on these" in capsys.readouterr().err
    page, tags = (tmp_path / "report.html").read_text(encoding="utf-8"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert [tag for tag, _ in tags].count("svg") == 2
    assert not any(tag in ("script", "img", "link") or {"src", "href"} & values.keys() for tag, values in tags)
    assert "<mark>Black</mark> &lt;img" in page
