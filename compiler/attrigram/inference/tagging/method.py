"""`infer` on records that have `spans` or `tags`."""

from collections.abc import Sequence

from attrigram.diagnostics import counted, listing
from attrigram.files import UserError
from attrigram.inference.outcome import Inferred
from attrigram.inference.tagging.chains import learn_chains
from attrigram.inference.tagging.reading import read_annotated
from attrigram.inference.tagging.treebank import is_nested, learn_treebank
from attrigram.inference.tagging.writing import grammar_text
from attrigram.learn.training import Progress

MAX_LABELS = 100


def infer_parts(records: Sequence[object], effort: float, seed: int, progress: Progress) -> Inferred:
    """`effort` is the budget, as a share of the usual one."""
    progress("reading", 0)
    reading = read_annotated(records)
    examples = reading.corpus.examples
    labels = {label for example in examples for *_, label in example.spans}
    if len(labels) > MAX_LABELS:
        raise UserError(f"the spans have {len(labels):,} different labels, and `infer` takes at most {MAX_LABELS}")
    if any(is_nested(example) and not example.is_partial for example in examples):
        grammar, description, test = learn_treebank(reading, seed, progress)
    else:
        grammar, description, test = learn_chains(reading, seed, effort, progress)
    source = reading.source
    keys = [source.kind] * (source.kind != "numbers")
    keys += [each.name for each in source.attributes if source.kind != "signal"]
    findings = [
        f"{counted(len(labels), 'kind')} of part, found by {description}",
        *test.findings(),
        f"reads {listing(f'`{key}`' for key in keys)}",
        f"features: {listing((f'`{each.name}`' for each in reading.features.scored), most=30)}",
    ]
    heading = [
        f"Inferred from {counted(len(examples), 'annotated example')} by `attrigram infer`.",
        "The numbers are trained to tell the parts of an input, and are not frequencies.",
    ]
    return Inferred(grammar_text(grammar, reading, heading), len(examples), findings, reading.notes, reading.skipped)
