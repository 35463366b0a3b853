"""Our own models, timed as the peers are."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.peers.measuring import latencies, rate, serve
from runtime import Extractor
from runtime.pipeline.engine import Engine


def measure(task: str, model: str, items: list[Any], threads: int | None, device: str = "cpu") -> dict[str, Any]:
    """Each item is (text, category) or, for the task "answer", (question, context)."""
    engine = Engine.load(model, device, threads)
    extractor = Extractor(engine)
    if task == "answer":
        per_second, spans = rate(lambda pairs: list(extractor.answer_many(pairs)), items)
        single = latencies(lambda pair: extractor.answer(*pair), items)
        return {"per_second": per_second, "answers": [span and span.text for span in spans], **single}

    def one(item: Any) -> Any:
        return extractor.extract(item[0], category=item[1])

    def many(some: Sequence[Any]) -> list[dict[str, str | None]]:
        found = extractor.extract_many((text for text, _ in some), categories=(category for _, category in some))
        return [{name: span.text for name, span in spans.items() if span} for spans in found]

    one(items[0])
    if task == "start":
        return {}
    if task == "floor":
        return {"per_second": _floor(engine, [text for text, _ in items])}
    # One product of each category fills the cache of queries, which lasts for the model's life.
    many(list({category: (text, category) for text, category in items}.values()))
    per_second, answers = rate(many, items)
    return {"per_second": per_second, "answers": answers, **latencies(one, items)}


def _floor(engine: Engine, texts: list[str]) -> float:
    """The bare encoder graph on ready tokens, on the same threads and in the same batches as the product."""
    from runtime.model.readers.base import batch_by_tokens
    from runtime.model.readers.once import text_inputs
    from runtime.text.document import read_document

    sessions, assets = engine.sessions, engine.assets
    windows = [window for text in texts for window in assets.windows(read_document(text))]
    budget = 0 if sessions.device == "cpu" else sessions.batch_tokens
    batches = batch_by_tokens(windows, lambda window: len(window.ids) + 2, budget)
    feeds = [text_inputs(batch, assets.tokenizer.special) for batch in batches]
    session, threads = sessions.graphs["encoder"], engine.threads

    def run(first: int) -> None:
        for each in feeds[first::threads]:
            session.run(None, each) if sessions.device == "cpu" else sessions.run_on_device("encoder", each)

    with ThreadPoolExecutor(threads) as pool:
        return rate(lambda _: list(pool.map(run, range(threads))), texts)[0]


if __name__ == "__main__":
    serve(measure)
