"""The trainer against the NumPy reference."""

import numpy as np
import pytest
import reference

from dynfeat import _core

TEMPLATES, VALUES, EXAMPLES = 4, 3, 40
RATE, DELTA, L2 = 0.7, 0.3, 0.01


def examples(lanes):
    random = np.random.default_rng(lanes)
    values = random.integers(0, VALUES, (EXAMPLES, TEMPLATES))
    gold = (values[:, 0] + random.integers(0, 2, EXAMPLES)) % lanes
    legal = random.random((EXAMPLES, lanes)) < 0.8
    legal[np.arange(EXAMPLES), gold] = legal[np.arange(EXAMPLES), (gold + 1) % lanes] = True
    # Offsets break the ties that the hinge would otherwise settle by rounding.
    return values, legal, gold, random.normal(0, 0.1, (EXAMPLES, lanes)).astype(np.float32)


def moving_blocks(gradient, gold):
    """The learner skips a block of eight labels whose gradient is next to nothing."""
    size = np.maximum(-gradient[:, [gold]], 0)
    moves = (np.abs(gradient) >= np.minimum(2e-3, size / 16)) & (size >= 2e-3)
    blocks = np.arange(gradient.shape[1]) // 8
    return moves @ (blocks[:, None] == blocks)


def train_reference(values, legal, gold, offsets, dual_averaging, **loss):
    shape = (TEMPLATES, VALUES, legal.shape[1])
    weights, sums, squares, history = (np.zeros(shape) for _ in range(4))
    for step in range(EXAMPLES):
        active = np.arange(TEMPLATES), values[step]
        rows = weights[active]
        rows[0] += offsets[step]
        gradient = reference.prefix_gradients(rows, legal[step], gold[step], **loss)
        gradient *= moving_blocks(gradient, gold[step])
        sums[active] += gradient
        squares[active] += gradient**2
        if dual_averaging:
            weights = -RATE * sums / (DELTA + np.sqrt(squares) + RATE * L2 * (step + 1))
        else:
            weights[active] -= RATE * gradient / (DELTA + np.sqrt(squares[active]))
        history += weights
    return weights if dual_averaging else history / EXAMPLES


@pytest.mark.parametrize("isa", _core.supported_isas())
@pytest.mark.parametrize("lanes", [4, 17])
@pytest.mark.parametrize("dual_averaging", [True, False])
@pytest.mark.parametrize(
    ("loss", "prefix_weight", "first_prefix"),
    [("hinge", 1, 0), ("logistic", 0.2, 0), ("hinge", 1, 3), ("logistic", 1, 3)],
    ids=["prefix hinge", "prefix logistic", "static hinge", "static logistic"],
)
def test_weights_equal_the_reference(
    monkeypatch, isa, lanes, dual_averaging, loss, prefix_weight, first_prefix
):
    monkeypatch.setenv("DYNFEAT_ISA", isa)
    values, legal, gold, offsets = examples(lanes)
    temperatures = [0.3, 0.5, 0.8, 1] if loss == "logistic" else [1] * TEMPLATES
    settings = _core.LearnerSettings()
    settings.hinge, settings.dual_averaging, settings.margin = loss == "hinge", dual_averaging, 1.5
    settings.delta, settings.l2 = DELTA, L2 if dual_averaging else 0
    settings.rates, settings.temperatures = [RATE] * TEMPLATES, temperatures
    settings.prefix_weights = [prefix_weight * (i >= first_prefix) for i in range(TEMPLATES)]
    learner = _core.LinearLearner(settings, 0, lanes)
    learner.fit(values + 1, legal, np.eye(lanes)[gold], offsets)

    loss_settings = {
        "margin": 1.5,
        "loss": loss,
        "prefix_weight": prefix_weight,
        "first_prefix": first_prefix,
        "temperatures": temperatures,
    }
    expected = train_reference(values, legal, gold, offsets, dual_averaging, **loss_settings)
    alone = np.kron(np.eye(TEMPLATES), np.arange(1, VALUES + 1)[:, None])  # one feature at a time
    assert np.abs(expected).max() > 0.3
    np.testing.assert_allclose(learner.scores(alone).reshape(expected.shape), expected, atol=2e-4)


def test_the_logistic_reference_is_the_gradient_of_its_loss():
    rows = np.random.default_rng(0).normal(size=(3, 4))

    def loss(rows):
        prefixes = rows.cumsum(0)
        return (np.log(np.exp(prefixes).sum(1)) - prefixes[:, 2]) @ [0.2, 0.2, 1]

    nudges = 1e-6 * np.eye(12).reshape(12, 3, 4)
    slopes = [(loss(rows + nudge) - loss(rows - nudge)) / 2e-6 for nudge in nudges]
    found = reference.prefix_gradients(rows, np.ones(4, bool), 2, 99, "logistic", 0.2)
    np.testing.assert_allclose(found.ravel(), slopes, atol=1e-6)
