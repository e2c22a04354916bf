"""A synthetic grammar of 30,000 rules, shaped like one from a treebank: half lexicon, half flat ambiguous phrases."""

import random

from .parse_counts import compare

TAGS, WORDS_PER_TAG, VOCABULARY = 100, 150, 6_000
LEVELS, PHRASES_PER_LEVEL, ALTERNATIVES = 3, 50, 100
SENTENCES = 30


def make_rules(rng):
    """Map each nonterminal to its alternatives. Words are in quotes."""
    tags = [f"TAG-{number}" for number in range(TAGS)]
    rules = {tag: [(f"'w{word}'",) for word in rng.sample(range(VOCABULARY), WORDS_PER_TAG)] for tag in tags}
    children = list(tags)
    for level in range(LEVELS):
        phrases = [f"P{level}_{number}" for number in range(PHRASES_PER_LEVEL)]
        # As in a treebank, a few categories do most of the work; that is where the ambiguity comes from.
        weights = [1 / (1 + rank % PHRASES_PER_LEVEL) for rank in range(len(children))]
        for phrase in phrases:
            bodies = {(phrase, modifier): None for modifier in rng.sample(children, 5)}
            while len(bodies) < ALTERNATIVES:
                bodies[tuple(rng.choices(children, weights, k=rng.randint(2, 4)))] = None
            rules[phrase] = list(bodies)
        children += phrases
    return {"S": [(phrase,) for phrase in phrases], **rules}


def derive(rng, rules, symbol):
    if symbol not in rules:
        return [symbol.strip("'")]
    return [word for child in rng.choice(rules[symbol]) for word in derive(rng, rules, child)]


def run(options):
    rng = random.Random(0)
    rules = make_rules(rng)
    lines = [f"{name} -> {' '.join(body)}" for name, bodies in rules.items() for body in bodies]
    sentences = []
    while len(sentences) < SENTENCES:
        words = derive(rng, rules, "S")
        if 6 <= len(words) <= 16:
            sentences.append(words)
    return compare(f"{len(lines):,} rules", "\n".join(lines), sentences, rounds=2, compile_limit=60)
