"""The texts that the int8 scales are measured on."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random

import onnx

from export.quantization.activations import Channels, Observer
from runtime.model.assets import Assets
from runtime.model.readers import READERS
from runtime.model.readers.pair import CHARACTERS_PER_TOKEN
from runtime.text.document import Text

_TOKENS = 3000
_NAMES = 16
# A model also meets texts that are unlike its own, and names that it was not trained on.
_ODD_NAME = "Which other property?"
_ODD_TEXTS = (
    "a",
    "赤いコットンシャツ Mサイズ 纯棉衬衫 면 셔츠, Рубашка красная хлопок, قميص قطني أحمر, लाल सूती कमीज़ 👕",
    "XZ-9000/B (2 x 1.5L) 220-240V~50Hz 12345 67890 !!! ??? ... 100% #1 $9.99 <b>|</b> new new new new new",
    "We make it by hand. It is light, it is strong, and it will last for years if you keep it dry. Don't wash it! "
    "Größe, couleur y tamaño may differ a little from the pictures; please ask us before you order.",
)


def observe(
    graphs: Mapping[str, onnx.ModelProto], assets: Assets, rows: Iterable[tuple[Text, Sequence[str]]]
) -> dict[str, dict[str, Channels]]:
    """Each graph's activations on a random sample of `rows`, which are texts with their attributes or questions."""
    observer, random, rest = Observer(graphs), Random(0), [row for row in rows if row[1]]
    reader = READERS[assets.config.reader](assets, observer)
    # Only the `once` reader has further attributes for little more work.
    count = _NAMES if assets.config.reader == "once" else 1
    odd = [(text, [_ODD_NAME, *assets.config.attributes[:1]]) for text in _ODD_TEXTS]
    inputs, cost = [], 0
    for text, names in (*odd, *random.sample(rest, len(rest))):
        found = reader.prepare_questions(text, random.sample(names, min(count, len(names))))
        inputs.append(found._replace(windows=random.sample(found.windows, min(2, len(found.windows)))))
        cost += sum(reader.cost(CHARACTERS_PER_TOKEN * len(it.ids), len(found.queries)) for it in inputs[-1].windows)
        if cost > CHARACTERS_PER_TOKEN * _TOKENS:
            break
    for _ in reader.read(inputs):
        pass
    return observer.channels
