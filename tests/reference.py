"""The method and the model format, slowly and plainly, as docs/ describe them."""

import itertools
import math
import struct

import numpy as np


def cascade(scores_by_stage, candidates, sequels, margins):
    """The label, its sequel if it has one, and the last stage that was read."""

    def best(scores, labels):
        first, second = [*sorted(scores[labels], reverse=True), -np.inf][:2]
        return labels[scores[labels].argmax()], first - second

    for stage, (scores, margin) in enumerate(zip(scores_by_stage, margins, strict=True)):
        (label, lead), sequel, its_lead = best(scores, candidates), None, np.inf
        if sequels and label in (1, 2):
            sequel, its_lead = best(scores, sequels[label - 1])
        if min(lead, its_lead) >= margin < np.inf or stage == len(margins) - 1:
            break
    return label, sequel, stage


def prefix_gradients(
    rows, legal, gold, margin, loss, prefix_weight=1.0, first_prefix=0, temperatures=None
):
    """The gradient on each template's row: the sum over the prefixes from its own to i*."""
    gradients = np.zeros_like(rows)
    onehot = np.eye(rows.shape[1])
    for i in range(first_prefix, len(rows)):
        scores = np.where(legal, rows[: i + 1].sum(0), -np.inf)
        scores /= temperatures[i] if temperatures else 1
        if max(0, np.delete(scores, gold).max() - scores[gold] + margin) == 0:
            break
        if loss == "hinge":
            gradient = onehot[np.argmax(scores - margin * onehot[gold])] - onehot[gold]
        else:
            gradient = np.exp(scores) / np.exp(scores).sum() - onehot[gold]
        gradients[: i + 1] += gradient * (1 if i == len(rows) - 1 else prefix_weight)
    return gradients


def random_tree(rng, size):
    order = rng.sample(range(1, size + 1), size)
    heads = {word: rng.choice(order[:i]) if i else 0 for i, word in enumerate(order)}
    return [heads[word] for word in range(1, size + 1)]


def is_tree(heads):
    def reaches_root(word):
        for _ in heads:
            word = heads[word - 1]
            if word == 0:
                return True
        return False

    return heads.count(0) == 1 and all(reaches_root(w) for w in range(1, len(heads) + 1))


def is_projective(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    return not any(a < c < b < d for a, b in arcs for c, d in arcs)


def sections(model):
    (count,) = struct.unpack_from("<I", model, 12)
    entries = (struct.unpack_from("<44sIQQ", model, 32 + 64 * i) for i in range(count))
    return {
        name.rstrip(b"\0").decode(): (version or 1, model[at : at + size])
        for name, version, at, size in entries
    }


class Linear:
    """From each template's rows by key. A decision has a list of cells for each template."""

    MULTIPLIERS = (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35, 0x27D4EB2F)
    MULTIPLIERS += (0x165667B1, 0xD3A2646D, 0xFD7046C5, 0xB55A4F09)

    def __init__(self, blocks, labels):
        self.blocks, self.zeros = blocks, [0] * labels

    def scores(self, cells):
        keys = (sum(map(int.__mul__, own, self.MULTIPLIERS)) % 2**32 for own in cells)
        rows = [block.get(key, self.zeros) for block, key in zip(self.blocks, keys, strict=True)]
        return np.cumsum(rows, 0)


class Rectified:
    """From a section's bytes, and the number of cells that each template reads."""

    MULTIPLIERS = (25033, -30211, 19477, -21739, 28657, -17389, 32003, -26951)

    def __init__(self, section, probes):
        self.bytes, self.blocks, at, first = bytearray(section), [], 0, 1
        for count in probes:
            bits, *limits = struct.unpack_from(f"<{count + 1}I", section, at)
            self.blocks.append((first, bits, limits))
            at += 4 * (count + 1)
            first += 2**bits if bits else math.prod(limit + 1 for limit in limits)
        stages, (labels,) = -(-len(probes) // 8), struct.unpack_from("<I", section, at)
        self.biases = np.frombuffer(self.bytes, "<i4", stages * labels, at + 4).reshape(stages, -1)
        weights = np.frombuffer(
            self.bytes, np.int8, offset=-(-(at + 4 + self.biases.nbytes) // 64) * 64
        )
        self.readouts = weights[: stages * labels * 64].reshape(stages, labels, 64)
        self.rows = weights[stages * labels * 64 :].reshape(first, 64)

    def row_numbers(self, cells):
        for (first, bits, limits), own in zip(self.blocks, cells, strict=True):
            values = list(map(min, own, limits))
            if bits:
                key = sum(map(int.__mul__, values, self.MULTIPLIERS))
                yield first + (key * 0x9E3779B1 % 2**32 >> 32 - bits)
            else:
                sizes = [limit + 1 for limit in limits]
                yield first + sum(x * math.prod(sizes[:i]) for i, x in enumerate(values))

    def scores(self, cells):
        rows = self.rows[list(self.row_numbers(cells))].astype(int)
        prefixes = np.array([*itertools.accumulate(rows, lambda a, b: (a + b).clip(-128, 127))])
        ends = [min(end, len(cells)) - 1 for end in range(8, len(cells) + 8, 8)]
        return np.einsum("slw,sw->sl", self.readouts, prefixes[ends].clip(0, 127)) + self.biases
