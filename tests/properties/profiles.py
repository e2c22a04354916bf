"""The kinds of grammar to try. A new engine or feature needs a profile that reaches it."""

from collections.abc import Callable
from typing import NamedTuple

from tests.properties.random_rules import dense, finite, general, nested, regular, skipping


class Profile(NamedTuple):
    shape: Callable
    always: str  # switches that are on
    sometimes: str  # switches that are each on for some seeds
    ambiguous: bool | None = None  # judged on sample sentences; None for either
    longest: int = 6


SYNTAX = " empty groups quoted overlap else "
ACTIONS = " copies locals ids strings mappings vectors givens missing span undefined python "
NUMBERS = " families mixtures power when precedence zeros "
TOKENS = " terminal-densities vectors missing ids " + NUMBERS
FACTORS = " guards terminal-densities rule-densities root-densities reject "
EVERYTHING = SYNTAX + ACTIONS + NUMBERS + FACTORS
CHANNEL = " overrides class-errors "
MODES = " inherited cyclic errors best least-squares "

PROFILES = {
    "finite": Profile(finite, "attributes root-densities", EVERYTHING, False),
    "finite-small": Profile(finite, "attributes root-densities", ACTIONS + NUMBERS + FACTORS + "inherited", False),
    "finite-ambiguous": Profile(finite, "attributes", EVERYTHING + "any inherited", True),
    "regular": Profile(regular, "attributes root-densities", EVERYTHING, False),
    "regular-undefined": Profile(regular, "attributes undefined guards missing", EVERYTHING, False),
    "regular-inherited": Profile(regular, "attributes inherited", EVERYTHING, False),
    "regular-ambiguous": Profile(regular, "terminal-densities", SYNTAX + TOKENS + "any attributes reject", True),
    "regular-ties": Profile(regular, "ties attributes", SYNTAX + ACTIONS, True),
    "hidden-markov": Profile(regular, "all-any terminal-densities", TOKENS + "empty groups attributes", True, 5),
    "silent-states": Profile(skipping, "", SYNTAX + TOKENS + "any attributes ties least-squares", True, 4),
    "nested": Profile(nested, "attributes root-densities", ACTIONS + NUMBERS + FACTORS + "empty inherited", False, 9),
    "dense": Profile(dense, "", TOKENS + "overlap all-any attributes ties", True, 4),
    "context-free": Profile(general, "", SYNTAX + TOKENS + "attributes", True),
    "general": Profile(general, "attributes guards root-densities", EVERYTHING + "any", True),
    "general-inherited": Profile(general, "attributes inherited rule-densities", EVERYTHING),
    "general-ties": Profile(general, "ties attributes", SYNTAX + ACTIONS + "guards best", True),
    "loop": Profile(general, "loop", SYNTAX + "terminal-densities families precedence"),
    "least-squares": Profile(regular, "least-squares attributes terminal-densities", EVERYTHING),
    "cyclic": Profile(regular, "cyclic", SYNTAX + ACTIONS + TOKENS + "attributes least-squares", None, 5),
    "errors": Profile(regular, "errors", SYNTAX + TOKENS + CHANNEL + "cyclic reject", None, 4),
    "errors-attributes": Profile(general, "errors attributes", EVERYTHING + CHANNEL, None, 4),
    "errors-unlimited": Profile(finite, "errors unlimited", EVERYTHING + CHANNEL + "attributes", None, 3),
    "best": Profile(general, "best attributes", EVERYTHING + "inherited", True),
    "combined": Profile(general, "attributes", EVERYTHING + CHANNEL + MODES, None, 4),
    "combined-finite": Profile(finite, "attributes", EVERYTHING + CHANNEL + MODES + "any", None, 4),
    "combined-regular": Profile(regular, "attributes", EVERYTHING + CHANNEL + MODES + "any ties", None, 4),
    "combined-chart": Profile(
        general, "", SYNTAX + TOKENS + "attributes inherited cyclic least-squares reject", None, 4
    ),
    "combined-loop": Profile(regular, "loop", SYNTAX + TOKENS + CHANNEL + "cyclic errors", None, 4),
    "bounded": Profile(regular, "bounded attributes", EVERYTHING + "inherited", False, 8),
    "bounded-nested": Profile(nested, "bounded attributes", ACTIONS + NUMBERS + FACTORS + "empty inherited", None, 9),
    "bounded-ties": Profile(regular, "bounded ties", SYNTAX + "any attributes count-guards", True),
    "bounded-modes": Profile(regular, "bounded", SYNTAX + TOKENS + CHANNEL + MODES + "attributes", None, 4),
    "bounded-general": Profile(general, "bounded attributes", EVERYTHING + CHANNEL + MODES + "count-guards", None, 4),
    "semi-markov": Profile(
        regular, "all-any terminal-densities rule-densities count-guards", TOKENS + "bounded groups cyclic", True, 5
    ),
    "all-at-once": Profile(general, "attributes inherited cyclic errors best", EVERYTHING + CHANNEL, None, 3),
}
