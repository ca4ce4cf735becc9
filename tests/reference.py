"""The method and the model format, slowly and plainly, as docs/ describe them."""

import struct

import numpy as np

MASK = (1 << 64) - 1


def cascade(rows, legal, margins):
    """The label and the number of templates read."""
    scores = np.where(legal, 0.0, -np.inf)
    for read, (row, margin) in enumerate(zip(rows, margins, strict=True), 1):
        scores = scores + row
        best, second = np.sort(scores)[::-1][:2]
        if best - second >= margin:
            return int(scores.argmax()), read
    return int(scores.argmax()), len(rows)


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


class Weights:
    def __init__(self, weights, added=None):
        """From sections, each a version and its bytes."""
        self.bytes = bytearray(weights[1])
        self.scale, self.lanes, count = struct.unpack_from("<fII", self.bytes)
        self.width = next(w for w in (8, 16, 32, *range(64, 1088, 64)) if w >= self.lanes + 2)
        self.end = 12
        self.blocks = list(self._tables(self.bytes, 12, count, with_keys=False))
        self.direct = list(self._direct()) if weights[0] > 1 else []
        self.added = list(self._tables(added[1], 0, count, with_keys=True)) if added else None

    def _tables(self, data, at, count, with_keys):
        for _ in range(count):
            at += 4 + 8 * struct.unpack_from("<I", data, at)[0] if with_keys else 0
            buckets, slots = struct.unpack_from("<II", data, at)
            pilots = np.frombuffer(data, "<u2", 2 * buckets, at + 8).reshape(-1, 2)
            at = -(-(at + 8 + 4 * buckets) // 64) * 64
            yield pilots, np.frombuffer(data, np.int8, slots * self.width, at).reshape(slots, -1)
            at += slots * self.width
            self.end = at

    def _direct(self):
        (count,) = struct.unpack_from("<I", self.bytes, self.end)
        at = -(-(self.end + 4 + 4 * count) // 64) * 64 + max(self.width, 64)
        width = 4 if self.lanes <= 4 else self.width
        for slots in struct.unpack_from(f"<{count}I", self.bytes, self.end + 4):
            yield np.frombuffer(self.bytes, np.int8, slots * width, at).reshape(slots, -1)
            at += slots * width

    def tests_after(self, prefix):
        return prefix <= len(self.blocks) or (prefix - len(self.blocks)) % 8 == 0

    def rows(self, keys):
        found = np.zeros((len(keys), self.lanes))
        for tables in filter(None, (self.blocks, self.added)):
            for i, (key, (pilots, rows)) in enumerate(zip(map(int, keys), tables, strict=False)):
                pilot, bloom = map(int, pilots[(key >> 32) * len(pilots) >> 32])
                if not bloom >> (key >> 8 & 15) & bloom >> (key >> 12 & 15) & 1:
                    continue
                row = rows[(((key ^ pilot) * 0xBF58476D1CE4E5B9 & MASK) >> 32) * len(rows) >> 32]
                if row[-2:].view("<u2")[0] == key >> 16 & 0xFFFF:
                    found[i] = row[: self.lanes]
        for i, rows in enumerate(self.direct, len(self.blocks)):
            mixed = (int(keys[i]) ^ int(keys[i]) >> 15) * 0x85EBCA6B % 2**32
            *weights, fingerprint = rows[mixed * len(rows) >> 32]
            if int(fingerprint) % 256 == mixed % 256:
                found[i] = [*weights, 0][: self.lanes]
        return found
