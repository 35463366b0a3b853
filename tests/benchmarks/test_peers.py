from benchmarks.peers.launching import Worker
from benchmarks.peers.peer_models import plain_text, tagged_spans
from benchmarks.peers.turns import take_turns
from export.demo.sample import sample_products
from runtime.catalogue.product import Product
from runtime.values.labels import ABSENT, Label


def test_a_tagger_learns_whole_words_and_the_longer_of_two_values_that_overlap():
    labels = {"Color": "Red", "Brand": "Red Wing", "Size": "8", "Width": "4In"}
    labels = {name: Label.of(value) for name, value in labels.items()} | {"Heel": ABSENT}
    product = Product({"title": "Red Wing 875, 8", "description": "Red, 4Inx6In"}, None, labels)
    found = [(plain_text(product)[start:end], start, name) for start, end, name in tagged_spans(product)]
    assert found == [("Red Wing", 0, "Brand"), ("8", 14, "Size"), ("Red", 16, "Color"), ("4In", 21, "Width")]


def test_a_timed_system_gives_the_librarys_answers(model, extractor):
    items = [(product.text, product.category) for product in sample_products(8)]
    makers = ["floor:BareEncoder", "ours:Extracting"]
    floor, ours = take_turns(makers, lambda maker: (Worker(maker, model), items), 1, 0.01).values()
    found = [extractor.extract(text, category=category) for text, category in items]
    assert ours["answers"] == [{name: span.text for name, span in spans.items() if span} for spans in found]
    assert "per_second" in floor
