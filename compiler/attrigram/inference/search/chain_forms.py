"""The forms of chain, as the lines of a grammar whose terminals are `state`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from attrigram.diagnostics import counted


@dataclass(frozen=True)
class Form(ABC):
    states: int
    variants: int = 1

    @abstractmethod
    def rules(self) -> list[str]: ...

    def statistics(self) -> list[str]:
        """Blocks that say where the rules' probabilities start."""
        return []

    def entry(self, k: int) -> int:
        """The first state that a class uses."""
        return 0


@dataclass(frozen=True)
class Chain(Form):
    """Variants of one length, of which a pattern takes one."""

    repeat: str = "+"
    """With none, a state reads exactly one token."""

    def __str__(self) -> str:
        states = counted(self.states, "state")
        return f"a chain of {states}" if self.variants == 1 else f"{self.variants} chains of {states}"

    def rules(self) -> list[str]:
        body = f"(state[{'v, k' if self.variants > 1 else 'k'}]{self.repeat} for k in {self.states})"
        about = f"{'one of ' * (self.variants > 1)}{self}, for which each class has its own densities."
        return [
            f"# A pattern runs along {about}",
            f"rule Pattern -> {body}" + f" for v in {self.variants}" * (self.variants > 1),
        ]


@dataclass(frozen=True)
class Profile(Form):
    """One chain with a state for about each token. A class of shorter patterns enters it later."""

    lengths: tuple[int, ...] = ()

    def __str__(self) -> str:
        shortest = f"{min(self.lengths)} to " * (min(self.lengths) < self.states)
        return f"a profile of {shortest}{self.states} states"

    def rules(self) -> list[str]:
        return [
            "# Each class enters the profile where about as many states are left as it has tokens.",
            "# After a token, a pattern stays, goes on, skips a state or ends.",
            f"rule Pattern -> From[k] @at for k in {self.states}",
            f"rule From[k in {self.states}]",
            f"  -> state[k] From[j] @to for j in [k, k + 1, k + 2] if j < {self.states}",
            "  -> state[k]         @end",
        ]

    def statistics(self) -> list[str]:
        """Without them, the first alignment would wander far from the diagonal."""
        starts = f"rule From[k]: to[k] ?0.1, to[k + 1] ?0.8, to[k + 2] ?0.1, end ?0.0001 for k in {self.states - 2}"
        entries = [f'class "{k}" {{\n  rule Pattern: at[{self.entry(k)}] 1\n}}' for k in range(len(self.lengths))]
        return [f"class * {{\n  {starts}\n}}", *entries]

    def entry(self, k: int) -> int:
        return self.states - self.lengths[k]


@dataclass(frozen=True)
class Web(Form):
    """Any state may follow any other, as suits what repeats, or has no order."""

    def __str__(self) -> str:
        return f"{self.states} states that may follow each other in any order"

    def rules(self) -> list[str]:
        return [
            "# A hidden Markov model. Each class has its own densities for the states, and its own ways between them.",
            f"rule Pattern -> From[k] @at for k in {self.states}",
            f"rule From[k in {self.states}]",
            f"  -> state[k] From[j] @to for j in {self.states}",
            "  -> state[k]         @end",
        ]
