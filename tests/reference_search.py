"""Random trees and requests, and a matcher that tries every word for every node.

A clause is its text and a function of a tree and of the nodes' words, written from Grew's manual.
"""

import itertools
import operator
import re
from typing import NamedTuple

VALUES = {
    "form": ["a", "ab", "b", "été", "?"],
    "lemma": ["a", "b", "ab"],
    "upos": ["NOUN", "VERB", "ADP"],
    "Number": ["Sing", "Plur", None],
    "Gender__psor": ["Fem", None],
    "Rank": ["1", "2", "10", None],
}
LABELS = ["nsubj", "nsubj:pass", "obj", "obl:agent", "comp:obl@agent"]
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SIGNS = {"=": operator.eq, "<>": operator.ne}


class Tree(NamedTuple):
    id: str
    nodes: list  # of dictionaries; the anchor comes first
    heads: list
    labels: list

    def conllu(self):
        lines = [f"# sent_id = {self.id}"]
        for id, node in enumerate(self.nodes[1:], 1):
            named = {"Gender[psor]": node.get("Gender__psor"), "Number": node.get("Number")}
            feats = "|".join(f"{name}={value}" for name, value in named.items() if value) or "_"
            misc = f"Rank={node['Rank']}" if "Rank" in node else "_"
            cells = id, node["form"], node["lemma"], node["upos"], "_", feats, self.heads[id]
            lines.append("\t".join(map(str, [*cells, self.labels[id], "_", misc])))
        return "\n".join(lines) + "\n\n"

    def above(self, node):
        return [] if node == 0 else [self.heads[node], *self.above(self.heads[node])]


def random_tree(rng, id):
    size = rng.randint(1, 6)
    order = rng.sample(range(1, size + 1), size)
    heads = {word: rng.choice(order[:i] or [0]) for i, word in enumerate(order)}
    words = ({name: rng.choice(x) for name, x in VALUES.items()} for _ in order)
    return Tree(
        id,
        [{"form": "__0__"}, *({name: x for name, x in word.items() if x} for word in words)],
        [None, *(heads[word] for word in sorted(heads))],
        [None, *(rng.choice(LABELS) if heads[word] else "root" for word in sorted(heads))],
    )


def random_test(rng, name, values):
    """As a function of the value, or of None."""
    chosen = rng.sample(values, rng.randint(1, min(2, len(values))))
    listed, start = "|".join(f'"{x}"' for x in chosen), chosen[0][0].replace("?", "[?]")
    return rng.choice(
        [
            (f"{name}={listed}", lambda x: x in chosen),
            (f"{name} = {listed}", lambda x: x in chosen),
            (f"{name}<>{listed}", lambda x: x is not None and x not in chosen),
            (f"{name}=*", lambda x: x is not None),
            (f"!{name}", lambda x: x is None),
            (f'{name}=re"{start}.*"', lambda x: x is not None and x[0] == chosen[0][0]),
            (f"{name}=/{start.upper()}./i", lambda x: re.fullmatch(f"(?i){start}.", x or "")),
        ]
    )


def random_features(rng):
    names = rng.sample(list(VALUES), rng.choice([0, 1, 1, 1, 2]))
    tests = [(x, *random_test(rng, x, [*filter(None, VALUES[x])])) for x in names]
    text = ", ".join(text for _, text, _ in tests)
    return f"[{text}]", lambda node: all(test(node.get(name)) for name, _, test in tests)


def parts_of(label):
    found = re.fullmatch(r"([^:@]*)(?::([^@]*))?(?:@(.*))?", label)
    return dict(zip(["1", "2", "deep"], found.groups(), strict=True))


def random_arrow(rng):
    chosen = rng.sample([*LABELS, "root"], 3)
    part = rng.choice(["1", "2", "deep"])
    text, test = random_test(
        rng, part, sorted({*filter(None, (parts_of(x)[part] for x in LABELS))})
    )
    return rng.choice(
        [
            ("->", lambda x: True),
            ("->", lambda x: True),
            (f"-[{'|'.join(chosen)}]->", lambda x: x in chosen),
            (f"-[^{'|'.join(chosen)}]->", lambda x: x not in chosen),
            ('-[re"ob.*"]->', lambda x: x.startswith("ob")),
            (f"-[{text}]->", lambda x: test(parts_of(x)[part])),
        ]
    )


def node_clause(rng, x):
    texts, tests = zip(*(random_features(rng) for _ in range(rng.choice([1, 1, 2]))), strict=True)
    return f"{x} {'|'.join(texts)}", lambda t, m: any(test(t.nodes[m[x]]) for test in tests)


def edge_clause(rng, name, x, y):
    arrow, test = random_arrow(rng)
    return f"{name}: {x} {arrow} {y}", lambda t, m: t.heads[m[y]] == m[x] and test(t.labels[m[y]])


def node_constraint(rng, x, y):
    arrow, label = random_arrow(rng)
    name, sign, order = rng.choice([*VALUES]), rng.choice([*SIGNS]), rng.choice([*ORDERS])
    any_sign, number = rng.choice([*SIGNS, *ORDERS]), rng.randint(-2, 2)
    compare = (SIGNS | ORDERS)[any_sign]

    def both(t, m, name, test):
        values = [t.nodes[m[node]].get(name) for node in (x, y)]
        return None not in values and test(*values)

    def dependents(t, m):
        return [t.labels[word] for word, head in enumerate(t.heads) if head == m[x]]

    return rng.choice(
        [
            (f"{x} < {y}", lambda t, m: m[x] + 1 == m[y]),
            (f"{x} > {y}", lambda t, m: m[x] == m[y] + 1),
            (f"{x} << {y}", lambda t, m: m[x] < m[y]),
            (f"{x} ->> {y}", lambda t, m: m[x] in t.above(m[y])),
            (f"* {arrow} {x}", lambda t, m: m[x] > 0 and label(t.labels[m[x]])),
            (f"{x} {arrow} *", lambda t, m: any(map(label, dependents(t, m)))),
            (f"{x}.{name} {sign} {y}.{name}", lambda t, m: both(t, m, name, SIGNS[sign])),
            (f"{x}.lemma = a", lambda t, m: t.nodes[m[x]].get("lemma") == "a"),
            (
                f"{x}.Rank {order} {y}.Rank",
                lambda t, m: both(t, m, "Rank", lambda a, b: ORDERS[order](int(a), int(b))),
            ),
            (f"{x}.__id__ < {y}.__id__", lambda t, m: m[x] < m[y]),
            (f"delta({x},{y}) {any_sign} {number}", lambda t, m: compare(m[y] - m[x], number)),
            (f"length({x},{y}) {any_sign} 2", lambda t, m: compare(abs(m[y] - m[x]), 2)),
        ]
    )


def cross(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


def edge_constraint(rng, edges, x):
    e, f = rng.choices(list(edges), k=2)

    def of_ends(test):
        return lambda t, m: test(*(sorted(m[node] for node in edges[name]) for name in (e, f)))

    def label(t, m, name):
        return t.labels[m[edges[name][1]]]

    return rng.choice(
        [
            (f"{e} >< {f}", of_ends(cross)),
            (f"{e} << {f}", of_ends(lambda a, b: b[0] <= a[0] and a[1] <= b[1])),
            (f"{e} <> {f}", of_ends(lambda a, b: a[1] <= b[0] or b[1] <= a[0])),
            (f"{x} << {e}", lambda t, m: of_ends(lambda a, _: a[0] < m[x] < a[1])(t, m)),
            (f"{e}.label <> {f}.label", lambda t, m: label(t, m, e) != label(t, m, f)),
        ]
    )


class Item(NamedTuple):
    keyword: str
    nodes: list  # its own
    clauses: list

    def extensions(self, tree, bound):
        for words in itertools.product(range(len(tree.nodes)), repeat=len(self.nodes)):
            match = bound | dict(zip(self.nodes, words, strict=True))
            distinct = [word for node, word in match.items() if not node.endswith("$")]
            if len(set(distinct)) == len(distinct) and all(x(tree, match) for _, x in self.clauses):
                yield match


def random_item(rng, keyword, own, known, edges):
    nodes, edges, clauses = known + own, dict(edges), []
    for node in own:
        others = [x for x in nodes if x != node]
        if others and rng.random() < 0.6:
            ends = edges[f"e{node[0]}"] = rng.sample([node, rng.choice(others)], 2)
            clauses.append(edge_clause(rng, f"e{node[0]}", *ends))
        if f"e{node[0]}" not in edges or rng.random() < 0.4:
            clauses.append(node_clause(rng, node))
    for _ in range(rng.choice([0, 1, 1, 2]) if own else 1):
        x, y = rng.sample(nodes, 2) if len(nodes) > 1 else nodes * 2
        has_edges = edges and rng.random() < 0.3
        clauses.append(edge_constraint(rng, edges, x) if has_edges else node_constraint(rng, x, y))
    rng.shuffle(clauses)
    return Item(keyword, own, clauses), edges


def is_projective(tree):
    arcs = [sorted(pair) for pair in enumerate(tree.heads) if pair[0]]
    return not any(cross(a, b) for a in arcs for b in arcs)


GLOBALS = [
    ("is_projective", lambda t, m: is_projective(t)),
    ("is_not_projective", lambda t, m: not is_projective(t)),
    ("is_tree; is_not_cyclic", lambda t, m: True),
    ('sent_id <> "s1"|"s2"', lambda t, m: t.id not in ("s1", "s2")),
    ('sent_id = re".*[0-4]"', lambda t, m: t.id[-1] < "5"),
]


def random_request(rng):
    """Its text, and a function from a tree to its matches."""
    names = [x + "$" * (rng.random() < 0.15) for x in "ABCDEFG"]
    pattern, edges = random_item(rng, "pattern", names[: rng.randint(1, 3)], [], {})
    filters = [
        random_item(
            rng, rng.choice(["with", "without"]), own[: rng.randint(0, 2)], pattern.nodes, edges
        )[0]
        for own in (names[3:5], names[5:])[: rng.choice([0, 1, 1, 2])]
    ]
    filters += [Item("global", [], [rng.choice(GLOBALS)])] * (rng.random() < 0.2)
    items, gap = rng.sample([pattern, *filters], 1 + len(filters)), rng.choice(["; ", " % a\n"])
    text = " ".join(f"{x.keyword} {{ {gap.join(text for text, _ in x.clauses)} }}" for x in items)

    def matches(tree):
        return [
            match
            for match in pattern.extensions(tree, {})
            if all(any(x.extensions(tree, match)) != (x.keyword == "without") for x in filters)
        ]

    return text, matches
