"""Several files, folders, gzip and frames as one catalogue, and files that are easy to misread."""

import gzip
import json

import numpy as np
import pandas
import pytest

from runtime import DataError, InputError
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats import open_table
from runtime.catalogue.reading import read_catalogue
from runtime.catalogue.values import as_values, read_values
from runtime.commands import extract
from train import command as train_command


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        content = content.encode() if isinstance(content, str) else content
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return name

    return write


def products(data, **choice):
    return read_catalogue(data, ColumnChoice(**choice)).products


def test_columns_are_judged_and_named_over_all_the_sources(write, capsys):
    write("in/a.csv", "title,Color\n" + "".join(f"Hat {it},Red\n" for it in range(4)))
    write("in/b.jsonl.gz", "".join(f'{{"name": "Cap {it}", "colour": "Tan"}}\n' for it in range(4)))
    write("in/notes.md", "")
    last = write("c.csv", "title,Color\nTie,Red\nBow,Red\n")
    assert [product.labels for product in products("in")] == [{}] * 8
    assert [[*it.labels] for it in products(["in", "in/a.csv", pandas.read_csv(last)])] == [["Color"]] * 10
    assert train_command.main(["in", last, "--check"]) == 0
    said = capsys.readouterr().out
    assert all(words in said for words in ("b.jsonl.gz: Read as", "notes.md", "10 products"))


def test_a_bad_source_is_named_and_kinds_do_not_mix(write):
    good = write("a.csv", "title,Color\nRed hat,Red\n")
    with pytest.raises(DataError, match=r"b\.csv: row 2"):
        products([good, write("b.csv", "title,Color\nHat,Red,x\n")])
    with pytest.raises(DataError, match="questions, and some products"):
        products([good, write("q.csv", "question,context,answer\nWho?,I did,I\n")])
    with pytest.raises(InputError, match="no data"):
        products([])


def test_a_damaged_gzip_file_is_refused(write, tmp_path):
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(b"title\nHat\n" * 100)[:-12])
    with pytest.raises(DataError, match=r"cut\.csv\.gz: The gzip file is damaged"):
        products("cut.csv.gz")


def test_gzip_in_a_folder_comes_out_plain(write, model, tmp_path):
    write("in/a.csv.gz", "title,Color\nLoafer in Navy,\n")
    command = [str(model), "in", "--out", "out", "--attributes", "Color"]
    assert extract.main(command) == 0
    assert (tmp_path / "out/a.csv").read_text() == "title,Color\nLoafer in Navy,Navy\n"
    write("in/a.csv", "title\nHat\n")
    assert extract.main(command) == 1


@pytest.mark.parametrize("title", ["productDisplayName", "ProductName", "productname", "display_name", "itemTitle"])
def test_titles_in_other_spellings_are_found(write, title):
    (product,) = products(write("a.csv", f"Spring list\nid,listPrice,baseColour,{title}\n7,5,Red,Red hat 5\n"))
    assert (product.id, product.text, [*product.labels]) == ("7", "Red hat 5", ["baseColour"])


def test_a_usual_title_comes_before_the_others(write):
    assert products(write("a.csv", "displayName,title\nHat,Red hat\n"))[0].text == "Red hat"


@pytest.mark.parametrize(
    "content",
    [
        '"title","Color"{}\n"1","Vesna Boot Navy",{}\n',
        '"title","Color"{}\n"17","Vesna Boot Navy",{}\n"4","Vesna Boot","Tan"{}\n',
        "title,Color{}\n1,Vesna Boot Navy,{}\n2,Vesna Boot,Tan{}\n",
    ],
)
def test_rs_row_names_are_not_the_titles(write, content):
    quote = '"' * content.startswith('"')
    source = write("r.csv", content.format("", quote * 2, ""))
    assert products(source)[0].text == "Vesna Boot Navy"
    new = {"Color": "Navy", "Brand": "Vesna"}
    with open_table(source, ColumnChoice().hints) as table:
        table.copy(table.path.with_name("out.csv"), ["Brand"], lambda at: new if at == 2 else {})
        out = table.path.with_name("out.csv").read_text()
    assert out == content.format(*(it.replace('"', quote) for it in (',"Brand"', '"Navy","Vesna"', ',""')))


def test_a_spare_delimiter_is_not_taken_for_row_names_and_doubt_is_an_error(write):
    assert products(write("a.csv", "id,title\n1,Hat,\n2,Cap,\n"))[0].text == "Hat"
    with pytest.raises(DataError, match=r"row\.names = FALSE"):
        products(write("b.csv", '"id","title","Color"\n"1","7","Hat",""\n"2","8","Cap",""\n'))


@pytest.mark.parametrize("out", ["out.json", "out.jsonl", "out.csv"])
def test_json_numbers_keep_their_digits(write, model, tmp_path, out):
    numbers = ["12345678901234567890.5", "19.90", "1E400", "1e5", "0.1"]
    cells = ", ".join(f'"n{at}": {number}' for at, number in enumerate(numbers))
    source = write("in.json", f'[{{"title": "Loafer in Navy", {cells}}}]')
    assert extract.main([str(model), source, "--out", out, "--attributes", "Color"]) == 0
    assert (",".join(numbers) if out == "out.csv" else cells) in (tmp_path / out).read_text()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize(
    ("name", "content"), [("v.csv", "attribute,value\nColor,Écru\n"), ("v.json", '{"Color": ["Écru"]}')]
)
def test_values_are_read_in_the_given_encoding_unless_they_are_unicode(write, name, content, encoding):
    assert read_values(write(name, content.encode(encoding)), "cp1252") == {"Color": {"Écru": []}}


def test_the_commands_pass_the_encoding_on_to_the_values(write, model, capfd):
    values = write("v.csv", "attribute,value,alias\nColor,Écru,Navy\n".encode("cp1252"))
    source = write("in.csv", ("title,Color\nCafé Loafer in Navy,\n" + "Red hat,Red\n" * 10).encode("cp1252"))
    options = ["--values", values, "--encoding", "cp1252"]
    assert extract.main([str(model), source, *options]) == 0
    assert "predictions" in json.loads(capfd.readouterr().out.splitlines()[0])
    train_command.main([source, "--check", *options])
    assert "not UTF-8" not in capfd.readouterr().err


@pytest.mark.parametrize("kind", [tuple, set, np.array, pandas.Series, iter])
def test_a_callers_values_and_aliases_may_be_any_iterable(kind):
    given = {"Brand": kind(["Hollis", "Vesna"]), "Color": {"Black": kind(["blk"])}}
    assert as_values(given) == {"Brand": {"Hollis": [], "Vesna": []}, "Color": {"Black": ["blk"]}}
