"""Whether an exported graph answers the dev rows as PyTorch does."""

from runtime.evaluation.significance import binomial_tail, mcnemar
from train.metrics import Answers, Metric

MAX_F1_LOSS = 0.5
MIN_AGREEMENT = 97.0
# One-sided, and more lenient than the usual 5%: a needless refusal costs only speed, and a missed loss costs answers.
_SIGNIFICANCE = 0.1


def compare(metric: Metric, theirs: Answers, ours: Answers) -> tuple[bool, str]:
    """Whether our answers may stand in for theirs, and the figures that say so.

    Agreement is the share of the same answers, among the cells that either one answers. On a small dev set one answer
    can cross either limit, so a limit counts as missed only if chance does not explain it: by a binomial test for the
    agreement, and by McNemar's test for the F1.
    """
    pairs = ((one and one.text, other and other.text) for (_, one), (_, other) in zip(theirs, ours, strict=True))
    same = [one == other for one, other in pairs if one or other]
    agreement = 100 * sum(same) / len(same) if same else 100.0
    before, after = metric.f1(theirs), metric.f1(ours)
    figures = f"{agreement:.1f}% agreement with PyTorch; dev F1 {after:.2f}, PyTorch {before:.2f}"
    if agreement >= MIN_AGREEMENT and before - after <= MAX_F1_LOSS:
        return True, figures
    disagrees = binomial_tail(sum(same), len(same), MIN_AGREEMENT / 100) < _SIGNIFICANCE
    test = mcnemar(*([metric.judge(*it).correct for it in each if it[0].label.is_known] for each in (theirs, ours)))
    loses = before - after > MAX_F1_LOSS and test.only_first_right > test.only_second_right
    if disagrees or (loses and test.p / 2 < _SIGNIFICANCE):
        return False, figures
    return True, f"{figures}, which is within chance on this dev set"
