"""From input to spans, beside usaddress, CRFsuite and ViennaRNA: `python -m tests.benchmarks.parts DATA`.

DATA has the folders addresses, chunks and rna_structures. The taggers are counted from their training records. They
have the shape and the size of inferred ones, and their accuracy is not the point.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tests.features.helpers import module_of

from .harness import duration, timed

WORD_FEATURES = {
    "word": "lower(symbol)",
    "form": "shape(symbol)",
    "head": "word[:3]",
    "tail": "word[-3:]",
    "end": "word[-2:]",
    "word_before": 'before(word, default="^")',
    "word_after": 'after(word, default="$")',
    "form_before": 'before(form, default="^")',
    "form_after": 'after(form, default="$")',
    "word_2_before": 'before(word, 2, default="^")',
    "word_2_after": 'after(word, 2, default="$")',
    "forms": 'form + " " + form_after',
}
TAG_FEATURES = {"pos_before": 'before(pos, default="^")', "pos_after": 'after(pos, default="$")'}
RNA = """
terminal base = any, a = "A", c = "C", g = "G", u = "U"
parts Opening, Stacked
rule S -> L S [0.87] | L [0.13]
rule L -> base [0.9] | Opening [0.1]
rule F -> Stacked [0.79] | L S [0.21]
rule Opening as "Pair" -> PAIRS
rule Stacked as "Pair" -> PAIRS
shared { base.symbol ~ categorical({"A": 0.36, "C": 0.16, "G": 0.2, "U": 0.27}, other=0.001) }
""".replace("PAIRS", "g F c [0.28] | c F g [0.27] | a F u [0.17] | u F a [0.17] | g F u [0.06] | u F g [0.05]")


def read(folder, split):
    return list(map(json.loads, (folder / f"{split}.jsonl").read_text().splitlines()))


def unmarked(records):
    return [{key: value for key, value in each.items() if key not in ("spans", "tags", "id")} for each in records]


def states_of(record):
    """The label of each token, and whether it begins its span."""
    bounds = [(i, i + 1) for i in range(len(record.get("symbols", ())))]
    bounds = bounds or [match.span() for match in re.finditer(r"[^\W_]+|\S", record["text"])]
    states = []
    for start, _ in bounds:
        span = next((each for each in record["spans"] if each["start"] <= start < each["end"]), None)
        states.append((span["label"], span["start"] == start) if span else ("Gap", True))
    return states


def _table(counts, power):
    kept = {value: count for value, count in counts.items() if count > 1} or {"^": 1}
    total = sum(kept.values()) + 20
    table = json.dumps({value: round(count / total, 9) for value, count in kept.items()})
    return f"categorical({table}, other=0.00001) power {power}"


def counted_tagger(records, head, features, brought=(), power=0.4):
    """A power below 1 makes it about as unsure as a conditional random field."""
    names = [*brought, *features]
    declared = ", ".join(f"{name}: id" for name in names)
    lines = [head, *(f"feature {name}: id = {text}" for name, text in features.items())]
    reader = module_of("\n".join([*lines, f"terminal t({declared}) = any", "rule S -> t*"]))
    columns = reader.recognize_batch(unmarked(records)).tables[0].columns
    states = [states_of(record) for record in records]
    values = defaultdict(Counter)
    for name in names:
        for state, value in zip((state for own in states for state in own), columns[name]):
            values[state, name][value] += 1
    labels = sorted({label for own in states for label, _ in own})
    follows = defaultdict(Counter)
    for own in states:
        begun = [label for label, begins in own if begins]
        for before, after in zip(["", *begun], [*begun, ""]):
            follows[before][after] += 1
    lines.append(f"parts {', '.join(label for label in labels if label != 'Gap')}")
    densities = []
    for before in ["", *labels]:
        total = follows[before].total() + 0.1 * (len(labels) + 1)
        ways = {f"From_{label}" if label else "()": follows[before][label] + 0.1 for label in ["", *labels]}
        lines.append(f"rule After_{before} -> " + " | ".join(f"{way} [{n / total!r}]" for way, n in ways.items()))
    for label in labels:
        lines.append(f"terminal {label}_first({declared}) = any, {label}_rest({declared}) = any")
        lines.append(f"rule From_{label} -> {label} After_{label}")
        lines.append(f"rule {label} -> {label}_first {label}_rest*")
        for end, begins in ("first", True), ("rest", False):
            densities += [f"{label}_{end}.{name} ~ {_table(values[(label, begins), name], power)}" for name in names]
    return "\n".join([*lines, "shared {", *densities, "}"])


def report(work, count, unit, contenders):
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(3):
        for name, run in contenders.items():
            best[name] = min(best[name], timed(run)[1] / count)
    print(f"{work}, for each {unit}: " + "; ".join(f"{name} {duration(time)}" for name, time in best.items()))


def addresses(folder, module=None):
    import usaddress

    module = module or module_of(counted_tagger(read(folder, "train"), "input text()", WORD_FEATURES))
    records = unmarked(read(folder, "dev"))
    texts = [record["text"] for record in records]
    contenders = {
        "usaddress": lambda: [len(usaddress.parse(text)) for text in texts],
        "recognize": lambda: [len(module.recognize(text=text).spans) for text in texts],
        "recognize_batch": lambda: module.recognize_batch(records).spans,
    }
    report("addresses", len(texts), "address", contenders)


def _crf_features(record):
    words = ["^", "^", *(word.lower() for word in record["symbols"]), "$", "$"]
    tags = ["^", "^", *record["pos"], "$", "$"]
    near = range(-2, 3)
    return [
        [*(f"w{j}={words[i + j]}" for j in near), *(f"t{j}={tags[i + j]}" for j in near), f"tail={words[i][-3:]}"]
        for i in range(2, len(words) - 2)
    ]


def chunks(folder, scratch, module=None):
    import pycrfsuite

    train = read(folder, "train")
    module = module or module_of(counted_tagger(train, "", WORD_FEATURES | TAG_FEATURES, ["pos"]))
    trainer = pycrfsuite.Trainer(params={"max_iterations": 2}, verbose=False)
    for record in train[:1000]:
        trainer.append(_crf_features(record), list(map(str, states_of(record))))
    trainer.train(str(scratch))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(scratch))
    records = unmarked(read(folder, "dev"))
    contenders = {
        "CRFsuite": lambda: [len(tagger.tag(_crf_features(record))) for record in records],
        "recognize_batch": lambda: module.recognize_batch(records).spans,
    }
    report("chunks", sum(len(record["symbols"]) for record in records), "token", contenders)


def rna(folder):
    import RNA as vienna

    module = module_of(RNA)
    records = unmarked(read(folder, "dev"))
    contenders = {
        "ViennaRNA": lambda: [vienna.fold(record["symbols"]) for record in records],
        "recognize_batch": lambda: module.recognize_batch(records).spans,
    }
    report("RNA pairs", len(records), "sequence", contenders)


if __name__ == "__main__":
    import tempfile

    data = Path(sys.argv[1])
    addresses(data / "addresses")
    with tempfile.TemporaryDirectory() as folder:
        chunks(data / "chunks", Path(folder) / "model")
    rna(data / "rna_structures")
