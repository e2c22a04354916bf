"""Every command and every interface of a module, on a small input and on one ten times the size.

One thing grows at a time: the classes of the grammar, the number of patterns, or the length of one pattern.
"""

import json
from contextlib import chdir
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

import attrigram
from tests import terminal

from .harness import Row, duration, encode, timed
from .subjects import SUBJECTS

CLASSES = 3
LONGEST = 6  # tokens of an occurrence in a scan
SLACK = 2  # a time may grow this much more than its job, since small inputs stay in the processor's cache
BRIEF = 0.03  # seconds; anything quicker is run again


class Unsuited(Exception):
    """The product refuses this input, and says why."""


def command(*arguments):
    ran = terminal.run(*arguments)
    if ran.status:
        raise Unsuited((ran.err.strip() or ran.out.strip()).splitlines()[0])


class Inputs:
    """A subject's files and records, of which one kind may be scaled."""

    def __init__(self, subject, classes=1, patterns=1, tokens=1):
        self.subject, self.classes = subject, CLASSES * classes
        self.count, self.length = subject.patterns * patterns, subject.length * tokens
        self.stem = f"{subject.name}_{classes}_{patterns}_{tokens}"
        self.grammar = terminal.write(Path(f"{self.stem}.asg"), subject.text(self.classes))
        self.edited = terminal.write(Path(f"{self.stem}_edited.asg"), subject.text(self.classes, seed=1))
        self.compiled = Path(f"{self.stem}.py")
        attrigram.compile(self.grammar, output=self.compiled)
        self.module = attrigram.load(self.compiled)
        self.records = subject.records(self.count, max(subject.length // 5, 8))
        self.one = subject.records(1, self.length)[0]
        self.data = terminal.write(Path(f"{self.stem}.jsonl"), terminal.jsonl(*self.records))
        self.first = terminal.write(Path(f"{self.stem}_first.jsonl"), json.dumps(self.one))
        del self.one["label"]

    @cached_property
    def arrow(self):
        return pa.Table.from_pylist(self.records)

    @cached_property
    def arrays(self):
        columns = {"x": np.array([x for r in self.records for x in r["x"]], float)} if "x" in self.one else {}
        if "symbols" in self.one:
            return encode(self.module, [record["symbols"] for record in self.records]), columns
        return (None, np.cumsum([0, *(len(record["x"]) for record in self.records)])), columns

    def recognized(self):
        if (result := self.module.recognize(**self.one)).status not in ("accepted", "rejected"):
            raise Unsuited(result.message)
        return result

    def streamed(self):
        stream, columns = self.module.stream(), {key: value for key, value in self.one.items() if key != "symbols"}
        for i, symbol in enumerate(self.one.get("symbols") or [None] * self.length):
            stream = stream.push(symbol, **{key: column[i] for key, column in columns.items()})
        return stream.posterior


# What grows, and the work.
WORK = {
    "compile": ("classes", lambda s: command("compile", s.grammar, "-o", "out.py")),
    "check": ("classes", lambda s: command("check", s.grammar)),
    "draw": ("classes", lambda s: command("draw", s.grammar, "-o", "out.svg")),
    "diff": ("classes", lambda s: command("diff", s.grammar, s.edited)),
    "module import": ("classes", lambda s: attrigram.load(s.compiled)),
    "run": ("patterns", lambda s: command("run", s.compiled, s.data)),
    "run --tree": ("patterns", lambda s: command("run", s.compiled, s.data, "--tree")),
    "eval": ("patterns", lambda s: command("eval", s.compiled, s.data)),
    "fit": ("patterns", lambda s: command("fit", s.grammar, s.data, "--refit", "--iterations", 2, "--starts", 1)),
    "sample": ("patterns", lambda s: command("sample", s.compiled, "-n", s.count, "--seed", 0)),
    "recognize_batch": ("patterns", lambda s: s.module.recognize_batch(s.records).posterior),
    "recognize_batch, Arrow": ("patterns", lambda s: s.module.recognize_batch(s.arrow).posterior),
    "recognize_arrays": ("patterns", lambda s: s.module.recognize_arrays(*s.arrays[0], **s.arrays[1]).posterior),
    "Batch[i].to_dict": ("patterns", lambda s: [each.to_dict() for each in s.module.recognize_batch(s.records)]),
    "tokens": ("patterns", lambda s: command("tokens", s.compiled, s.data)),
    "infer": ("patterns", lambda s: command("infer", s.data, "--budget", 2)),
    "recognize": ("tokens", Inputs.recognized),
    "to_dict": ("tokens", lambda s: s.recognized().to_dict()),
    "tree": ("tokens", lambda s: s.recognized().tree),
    "explain": ("tokens", lambda s: command("explain", s.compiled, s.first)),
    "stream": ("tokens", Inputs.streamed),
    "module scan": ("tokens", lambda s: list(s.module.scan(**s.one, longest=LONGEST))),
    "scan": ("tokens", lambda s: command("scan", s.compiled, s.first, "--longest", LONGEST)),
}
ONLY = {"tokens": {"doodle"}, "draw": {"parcel", "archive", "shifts"}, "infer": {"journey", "doodle"}}
NOT_FOR = {"doodle": {"recognize_arrays", "stream", "module scan", "scan"}, "ledger": {"sample"}}


def least_time(work):
    times = [timed(work)[1]]
    while len(times) < 3 and sum(times[1:]) < BRIEF and times[0] < 15 * BRIEF:
        times.append(timed(work)[1])
    return min(times)


def growth(name, small, large, power):
    """A row for some work at two sizes."""
    times = []
    try:
        small()  # pays for imports, and for tables that are built on first use
        times += map(least_time, (small, large))
    except (Unsuited, ValueError) as refusal:
        return Row(name, ", ".join([*map(duration, times), f"refused: {refusal}"[:100]]))
    ratio, most = times[1] / times[0], SLACK * 10**power
    return Row(name, ", ".join(map(duration, times)), "", f"{ratio:.1f}x", f"at most {most}x", ratio <= most)


def nltk_grammar(rules):
    lines = [f"N{i} -> N{(i + 1) % rules} 'w{i}' [0.5] | 'v{i % 50}' [0.5]" for i in range(rules)]
    return terminal.write(Path(f"rules_{rules}.pcfg"), "\n".join(lines))


def subject_rows(subject, names):
    small = Inputs(subject)
    assert list(small.module.ENGINES.values()) == [subject.engine], (subject.name, small.module.ENGINES)
    large = {kind: Inputs(subject, **{kind: 10}) for kind in ("classes", "patterns", "tokens")}
    for name in names:
        kind, work = WORK[name]
        if subject.name in ONLY.get(name, [subject.name]) and name not in NOT_FOR.get(subject.name, ()):
            size = {"classes": small.classes, "patterns": small.count, "tokens": small.length}[kind]
            title = f"{subject.name} ({subject.engine}): {name}, {size} {kind}"
            power = subject.power if kind == "tokens" else 1
            yield growth(title, partial(work, small), partial(work, large[kind]), power)


def run(options):
    """`--only` names some subjects, some kinds of work, or both."""
    subjects = [subject for subject in SUBJECTS if subject.name in options.only] or SUBJECTS
    names = [name for name in WORK if name in options.only] or list(WORK)
    with TemporaryDirectory() as folder, chdir(folder):
        if not options.only:
            imports = (partial(command, "import", nltk_grammar(rules), "-o", "out.asg") for rules in (100, 1000))
            yield growth("import, 200 rules", *imports, power=1)
        for subject in subjects:
            yield from subject_rows(subject, names)
