"""Few records, pooled: K regimes, each with its own rate, and a softmax gate that assigns actions to them.

An action with features x is in regime k with chance softmax(x W)[k]. Its own rate is then drawn from a beta
with the regime's rate as its mean and `likeness` as its weight, so that its successes are beta-binomial and
many records of its own outweigh the pool. W, the rates and the likeness are fitted together by maximum
likelihood, under weak penalties that keep them finite. K is chosen on the likelihood of held-out actions.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import betaln, digamma, expit, logit
from threadpoolctl import ThreadpoolController

from fpgasec.evidence.records import ACTION, Counts
from fpgasec.model.design import Design

Floats = NDArray[np.float64]

MOST_REGIMES = 4
_THREADS = ThreadpoolController()
_FOLDS = 5
_GATE_PENALTY = 0.25
_USUAL_LOG_LIKENESS = math.log(30)
_LIKENESS_PENALTY = 0.5


class Sample(NamedTuple):
    """One row an action. The counts are columns, so that they broadcast over regimes."""

    features: csr_array
    successes: Floats
    attempts: Floats

    @property
    def tried(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.attempts)

    def rows(self, chosen: NDArray[np.intp]) -> "Sample":
        return Sample(self.features[chosen], self.successes[chosen], self.attempts[chosen])


class Mixture(NamedTuple):
    rates: Floats
    likeness: float
    gate: Floats


class Posterior(NamedTuple):
    mean: Floats
    variance: Floats


def features_of(design: Design, names: Sequence[str]) -> csr_array:
    """Kind, slot, route, secret and tags, for actions by their printed form, which may be of any design."""
    of_slot = [[f"slot {slot.name}", *(f"tag {tag}" for tag in slot.tags)] for slot in design.slots]
    of_subject = {slot.name: features for slot, features in zip(design.slots, of_slot, strict=True)}
    for module in design.modules:
        alike = [module.placed_name] if module.placed_name != module.name else []
        of_subject[module.name] = [*of_slot[module.slot], *(f"tag {tag}" for tag in (*module.tags, *alike))]
    columns: dict[str, int] = {}
    cells = []
    for row, name in enumerate(names):
        parts = ACTION.fullmatch(name)
        assert parts
        features = ["any", f"kind {parts['kind']}", *of_subject.get(parts["subject"], ())]
        features += [f"{part} {parts[part]}" for part in ("route", "secret") if parts[part]]
        cells += [(row, columns.setdefault(feature, len(columns))) for feature in features]
    return csr_array((np.ones(len(cells)), tuple(np.array(cells).T)), shape=(len(names), len(columns)))


def sample_of(features: csr_array, counts: Sequence[Counts]) -> Sample:
    table = np.array(counts, dtype=np.float64)
    return Sample(features, table[:, :1], table[:, 1:])


def choose_regimes(sample: Sample) -> int:
    """The fewest regimes that predict held-out actions within one nat of the best."""
    tried = sample.tried
    most = min(MOST_REGIMES, len(tried) // 2)
    if most < 2:
        return 1
    folds = np.array_split(np.random.default_rng(0).permutation(tried), min(_FOLDS, len(tried)))
    splits = [(sample.rows(np.setdiff1d(tried, fold)), sample.rows(fold)) for fold in folds]
    scores = [
        sum(_weigh(fit(seen, regimes), unseen)[0] for seen, unseen in splits)
        for regimes in range(1, most + 1)
    ]
    return next(regimes for regimes, score in enumerate(scores, 1) if score >= max(scores) - 1)


def fit(sample: Sample, regimes: int) -> Mixture:
    sample = sample.rows(sample.tried)
    own = logit((sample.successes + 0.5) / (sample.attempts + 1)) if len(sample.attempts) else np.zeros(1)
    # Equal starting rates would stay equal, hence the spread.
    rates = np.quantile(own, (np.arange(regimes) + 0.5) / regimes) + 0.2 * np.arange(regimes)
    start = np.concatenate([rates, [_USUAL_LOG_LIKENESS], np.zeros(sample.features.shape[1] * regimes)])
    bounds = [(-25, 25)] * regimes + [(0, 8)] + [(-25, 25)] * (len(start) - regimes - 1)
    arguments = (sample, sample.features.T, regimes)
    # The fits are tiny, and on a busy machine the threads of BLAS spend far longer waiting for each other.
    with _THREADS.limit(limits=1):
        best = minimize(_loss, start, arguments, "L-BFGS-B", jac=True, bounds=bounds, options={"ftol": 1e-7})
    return _unpacked(best.x, regimes)


def posterior(mixture: Mixture, sample: Sample) -> Posterior:
    """Of each action's rate, given the sample that the mixture was fitted to.

    In each regime the prior is made of the other actions' records, so that its own count only once.
    """
    _, shares, _ = _weigh(mixture, sample)
    successes, attempts = sample.successes, sample.attempts
    worth = shares * (mixture.likeness + 1) / (mixture.likeness + attempts)
    lent_successes = (worth * successes).sum(axis=0) - worth * successes + 0.5
    lent_attempts = (worth * attempts).sum(axis=0) - worth * attempts + 1
    weight = 1 / (1 / mixture.likeness + 1 / lent_attempts)
    means = (weight * lent_successes / lent_attempts + successes) / (weight + attempts)
    mean = (shares * means).sum(axis=1, keepdims=True)
    spreads = means * (1 - means) / (weight + attempts + 1) + (means - mean) ** 2
    return Posterior(mean[:, 0], (shares * spreads).sum(axis=1))


def _unpacked(packed: Floats, regimes: int) -> Mixture:
    gate = packed[regimes + 1 :].reshape(-1, regimes)
    return Mixture(expit(packed[:regimes]), math.exp(packed[regimes]), gate)


def _weigh(mixture: Mixture, sample: Sample) -> tuple[float, Floats, Floats]:
    """The log-likelihood, and each action's chance of each regime after its records and before them."""
    a, b = mixture.likeness * mixture.rates, mixture.likeness * (1 - mixture.rates)
    scores = sample.features @ mixture.gate
    before = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    joint = before + betaln(a + sample.successes, b + (sample.attempts - sample.successes)) - betaln(a, b)
    total = np.logaddexp.reduce(joint, axis=1, keepdims=True)
    return float(total.sum()), np.exp(joint - total), np.exp(before)


def _loss(packed: Floats, sample: Sample, transposed: csr_array, regimes: int) -> tuple[float, Floats]:
    """Minus the penalised log-likelihood, and its gradient."""
    rates, likeness, gate = mixture = _unpacked(packed, regimes)
    likelihood, after, before = _weigh(mixture, sample)
    stray = packed[regimes] - _USUAL_LOG_LIKENESS
    penalty = _GATE_PENALTY * (gate**2).sum() + _LIKENESS_PENALTY * stray**2
    penalty -= np.log(rates * (1 - rates)).sum()
    a, b = likeness * rates, likeness * (1 - rates)
    common = digamma(likeness) - digamma(likeness + sample.attempts)
    by_a = (after * (digamma(a + sample.successes) - digamma(a) + common)).sum(axis=0)
    by_b = (after * (digamma(b + (sample.attempts - sample.successes)) - digamma(b) + common)).sum(axis=0)
    gradient = (
        (by_a - by_b) * a * (1 - rates) + 0.5 - rates,
        [by_a @ a + by_b @ b - _LIKENESS_PENALTY * stray],
        (transposed @ (after - before) - _GATE_PENALTY * gate).ravel(),
    )
    return penalty / 2 - likelihood, -np.concatenate(gradient)
