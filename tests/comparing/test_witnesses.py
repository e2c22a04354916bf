"""The strings that only one side accepts, against every short string run through both modules."""

import copy
import itertools
import random

import pytest

import attrigram
from attrigram.comparing import witnesses
from attrigram.comparing.languages import alphabet_of, languages_of
from attrigram.comparing.sides import Side
from attrigram.files import source_of
from tests.properties.description import Alternative, Item
from tests.properties.random_rules import finite, general, nested, random_rules, regular
from tests.properties.random_statistics import add_statistics
from tests.properties.test_engines import seeds

MOST = 4
SOMETIMES = ["empty", "groups", "quoted", "overlap", "else", "any", "precedence", "zeros", "overrides", "class-errors"]
KINDS = {
    "finite": (finite, ""),
    "regular": (regular, ""),
    "loop": (regular, "loop"),
    "cyclic": (regular, "cyclic"),
    "errors": (regular, "errors"),
    "unlimited": (regular, "errors unlimited"),
    "cyclic-errors": (finite, "cyclic errors"),
    "nested": (nested, ""),
    "general": (general, ""),
    "general-cyclic": (general, "cyclic"),
    "general-errors": (general, "errors"),
}


def random_pair(kind, seed):
    """The same rules with other statistics, and often with one alternative changed or added."""
    rng, (shape, always) = random.Random(f"{kind} {seed}"), KINDS[kind]
    while True:
        switches = {*always.split(), *(switch for switch in SOMETIMES if rng.random() < 0.4)}
        old = random_rules(rng, shape, switches)
        new = copy.deepcopy(old)
        if rng.random() < 0.7:
            items = [Item(rng.choice(new.terminals)) for _ in range(rng.randint(1, 2))]
            alternatives = rng.choice(new.rules).alternatives
            alternatives[len(alternatives) - rng.randint(0, 1) :] = [Alternative(items)]
        add_statistics(rng, switches, old)
        add_statistics(rng, switches - {rng.choice(["cyclic", "errors", "", "", ""])}, new)
        try:
            return [(str(each), attrigram.loads(str(each))) for each in (old, new)]
        except attrigram.GrammarError:
            continue


def search(old, new, most=MOST, as_module=False):
    sides = [Side(source_of(text, "g.asg")).outlines(as_module) for text in (old, new)]
    alphabet = alphabet_of(sides[0] + sides[1])
    return witnesses.find_witnesses(*(languages_of(side, alphabet).values() for side in sides), most), alphabet


def accepted(module, strings):
    return (module.recognize_batch([{"symbols": list(string)} for string in strings]).label_index >= 0).tolist()


@pytest.mark.parametrize("seed", seeds())
@pytest.mark.parametrize("kind", KINDS)
def test_against_enumeration(kind, seed, monkeypatch):
    monkeypatch.setattr(witnesses, "OTHER_STEPS", 100_000)
    monkeypatch.setattr(witnesses, "REGULAR_STEPS", 400_000 if "cyclic" in kind else witnesses.REGULAR_STEPS)
    (old, before), (new, after) = random_pair(kind, seed)
    found, alphabet = search(old, new, as_module=seed % 2)
    note = f"{old}\n{new}\n{found}"
    # Rotations can make more states than the budget allows.
    assert found.searched is None or not found.is_regular or "cyclic" in kind or all(found.only), note
    assert found.is_regular or KINDS[kind][0] in (nested, general), note
    longest = min(4 if len(alphabet) < 5 else 3, 9 if found.searched is None else found.searched)
    strings = [string for n in range(longest + 1) for string in itertools.product(sorted(alphabet), repeat=n)]
    verdicts = list(zip(accepted(before, strings), accepted(after, strings)))
    for own, verdict in zip(found.only, [(True, False), (False, True)]):
        expected = [string for string, each in zip(strings, verdicts) if each == verdict][:MOST]
        assert [string for string in own if len(string) <= longest] == expected, note
        assert set(zip(accepted(before, own), accepted(after, own))) <= {verdict}, note


def grammar(rules):
    return f"grammar g\nterminal a, b\n{rules}\n"


@pytest.mark.parametrize(
    "old, new",
    [
        ("rule S -> (a b)* a", "rule S -> a (b a)*"),
        ("rule S -> S a | S b | ()", "rule S -> (a | b)* a? | b S"),
        ("rule S -> a+ b\ncyclic", "rule S -> a+ b a* | b a+"),
        ("rule S -> a b\nerrors { delete 0.1; limit 1 }", "rule S -> a b | a | b"),
        ("rule S -> a S b | ()", "rule S -> () | a S b"),
    ],
)
def test_other_rules_for_the_same_strings(old, new):
    found, _ = search(grammar(old), grammar(new))
    assert (found.only, found.searched) == (([], []), None)


def test_a_regular_difference_is_found_at_any_length():
    old, new = (grammar(f"rule S -> ({'a ' * n})* b") for n in (300, 301))
    found, _ = search(old, new, 1)
    assert (found.only, found.searched) == (([("a",) * 300 + ("b",)], [("a",) * 301 + ("b",)]), None)


def test_a_changed_alternative_is_tried_past_the_bound():
    found, _ = search(grammar("rule S -> a S b | ()"), grammar(f"rule S -> a S b | () | {'b ' * 60}"))
    assert (found.only, found.searched) == (([], [("b",) * 60]), witnesses.LONGEST_SEARCHED)


def test_a_density_on_symbols_rules_some_out():
    old = 'grammar g\nterminal x = any\nrule S -> x\nshared { x.symbol ~ categorical({"p": 0.5, "q": 0.5}) }'
    found, _ = search(old, old.replace('"q": 0.5}', '"r": 0.49}, other=0.01'))
    assert found.only == ([], [("<other>",), ("r",)])


def test_an_automaton_that_is_too_large_says_so(monkeypatch):
    monkeypatch.setattr(witnesses, "REGULAR_STEPS", 20_000)
    tail = "(a | b) " * 30
    found, _ = search(grammar(f"rule S -> (a | b)* a {tail}"), grammar(f"rule S -> X* a {tail}\nrule X -> a | b"))
    assert found.is_regular and 3 < found.searched < 30 and found.only == ([], [])
