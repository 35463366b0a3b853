"""Training, exporting and scoring from Python."""

import pandas
import polars
import pytest

from export import export
from runtime import Extractor, InputError, score
from train import train

COLORS = {"Sea": "blue", "Fire": "red", "Grass": "green"}


def products(numbers):
    rows = [(f"{word} hat {number}", color) for number in numbers for word, color in COLORS.items()]
    return {"title": [row[0] for row in rows], "Color": [row[1] for row in rows]}


def test_a_frame_goes_from_training_to_scoring_with_nothing_printed(tiny_encoder, tmp_path, capfd):
    encoder, said = tiny_encoder(), []
    capfd.readouterr()
    checkpoint = train(pandas.DataFrame(products(range(20))), tmp_path / "checkpoint", encoder=encoder, log=said.append)
    model = export(checkpoint, tmp_path / "model", values={"Brand": ["Hollis"]})
    held_out = polars.DataFrame(products([90, 91, 92, 93]))
    held_out.write_csv(tmp_path / "test.csv")
    result = score(model, held_out, report=tmp_path / "report.html")
    assert capfd.readouterr().out == ""
    assert "60 products" in said[0]
    assert Extractor.load(model).attributes == ["Color", "Brand"]
    assert result.figures == score(model, tmp_path / "test.csv").figures
    assert "Color" in str(result)
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize("options", [{"preset": "best"}, {"epochs": 0}, {"attributes": "Color"}, {"dev": 5}])
def test_bad_options_are_refused_before_training(tmp_path, options):
    with pytest.raises(InputError):
        train(pandas.DataFrame(products(range(20))), tmp_path / "checkpoint", **options)


def test_a_report_never_replaces_the_data(model, tmp_path):
    with pytest.raises(InputError, match="also reads"):
        score(model, tmp_path / "a.csv", report=tmp_path / "a.csv")
