"""What the runtime knows about the module that it is copied into. This file is never copied.

A flag is a constant at compile time: the linker keeps only the live branch of an `if` statement whose
test is made of flags, or is `FLAGS and ...` on one line. Such an `if` has no `elif`, and is never all of a block.
"""

from typing import Any

_BANKS = True  # some site may have so many normals that all classes are best scored at once
_BEST_K = True  # `derivations best K`
_COLUMN_FORMS = True  # some expression is spelled another way for NumPy columns
_CYCLIC = True  # some grammar is `cyclic`
_DERIVED = True  # densities on the root or on rules, which a scan compares with flat ones
_EMPTY_SPANS = True  # some chart has an empty alternative
_ERRORS = True  # some class has an `errors` block
_FACTORS = True  # derivations are weighed factor by factor, if only to say which one rules a pattern out
_FULL = True  # no `module lean`: streams, scans, and Arrow and Polars tables read by column
_GAPS = True  # optional attributes and defaults
_GIVENS = True  # values of the whole pattern
_GUARDS = True  # `where`
_HIDDEN = True  # repeats and groups, which trees do not show
_IDS = True  # `id` values that come with the record
_IMAGES = True  # some front end traces the objects in a picture
_INHERITED = True  # attributes that a parent sets
_INK = True  # some front end takes points, which may be the ink of a picture
_INPUT = True  # some grammar has a front end
_LAZY_ATTRIBUTES = True  # some engine scores a pattern without finding its attributes
_LEAST_SQUARES = True  # `decide` is not bayes
_LOCAL = True  # a scan follows the best path of some regular grammar whose factors each read one token
_LONG_SYMBOLS = True  # some symbol has more than one character
_LOOKAHEAD = True  # some DFA reads the pattern from the right first
_MEASURED = True  # some grammar has `measure` statements
_MIXTURES = True  # some density has several components
_NEEDS_NUMPY = True  # even for one pattern
_NESTED = True  # streams follow some grammar with an Earley parser
_NODE_COLUMNS = True  # batches of a DFA read attributes of rules
_NORMAL_TOKENS = True  # a trellis has normal densities on its terminals
_POINTS_OR_RAW = True  # some equation reads `points(x)` or `raw`
_POWERS = True  # some density is raised to a power
_PYTHON = True  # some expression calls the grammar's Python
_REFINES = True  # some forest has guards, or densities on rules
_REGULAR = True  # streams follow some grammar with an automaton
_REJECTS = True  # `reject when`
_SEVERAL = True  # grammars
_SIGNALS = True  # some front end reads a signal
_SPANS = True  # some equation reads a span
_SPELLINGS = True  # quoted symbols, and rules named with `as`
_SURPRISE = True  # some `reject when` reads it
_TAIL_CALLS = True  # right recursion in an automaton
_TOKEN_SITES = True  # densities on terminals
_VECTORS = True  # some attribute is a vector
_WILDCARDS = True  # `else` and `any`

# Each module defines these for itself.
CLASSES: tuple[str, ...] = ()
SYMBOLS: tuple[str, ...] = ()
_FAMILIES: dict[str, Any] = {}
_LANGUAGES: list[Any] = []
_MODEL: Any = None
_PRIORS: list[tuple[int, float]] = []
