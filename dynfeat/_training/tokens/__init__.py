"""More examples for the tokeniser than a treebank has, from raw text and from noisy copies."""
