import math
import time

import nltk
import pytest

import attrigram
from attrigram.importing.nltk import convert
from attrigram.importing.nltk_reader import NltkError


def converted(text):
    return convert(text, "toy", "some/folder/toy.cfg")


def rules(text):
    """The output's lines after the `grammar` statement, without blank ones and indentation."""
    return [line.strip() for line in converted(text).partition("grammar toy\n")[2].splitlines() if line]


def problems(text):
    with pytest.raises(NltkError) as caught:
        converted(text)
    return caught.value.problems


def test_whole_output():
    text = "# Licence: none.\n\n# By nobody.\n%start S\n# Not carried over.\nA -> 'a'\nS -> A S | \"b\"\nA ->\n"
    assert converted(text) == (
        "# Licence: none.\n\n# By nobody.\n\n"
        "# Imported from the NLTK grammar toy.cfg.\ngrammar toy\n\n"
        'rule S\n  -> A S\n  -> "b"\n\n'
        'rule A\n  -> "a"\n  -> ()\n'
    )


@pytest.mark.parametrize(
    "text",
    [
        "S -> 'a' S | 'b'",
        "S ->'a'S|\"b\"",
        "S -> 'a' \\\n   S | \\\n 'b'\n",
        "S -> 'a' S | 'b' \\",
        "\ufeff# comment \\\r\n\tS -> 'a' S\r\n\r\nS -> 'b'\r\n",
        "%start Other\n% start S\nS -> 'a' S | 'b'",
    ],
)
def test_layout_is_free(text):
    assert rules(text) == ["rule S", '-> "a" S', '-> "b"']


def test_terminals_are_escaped():
    assert rules(r"""S -> '"' "it's" '\' '#' '|' 'é'""")[1] == r'''-> "\"" "it's" "\\" "#" "|" "é"'''


@pytest.mark.parametrize(
    ("name", "identifier"),
    [("NP-SBJ", "NP_SBJ"), ("S/NP", "S_NP"), ("3sg", "N3sg"), ("in", "in_"), ("any", "any_"), ("ﬁn", "fin")],
)
def test_unsafe_names_keep_their_spelling(name, identifier):
    assert rules(f"S -> {name}\n{name} -> 'x'")[1:3] == [f"-> {identifier}", f'rule {identifier} as "{name}"']


def test_identifiers_are_unique_and_safe_names_stay():
    names = ["A-B", "A/B", "A_B", "A_B_2"]
    text = f"S -> {' '.join(names)}\n" + "".join(f"{name} -> 'x'\n" for name in names)
    assert rules(text)[1] == "-> A_B_3 A_B_4 A_B A_B_2"


def test_grammar_name_is_made_safe():
    assert "\ngrammar N2_toys\n" in convert("S -> 'a'", "2 toys", "2 toys.cfg")


def test_alternatives_that_cannot_finish_are_left_out():
    assert rules("S -> 'a' | Missing | Loop 'b'\nLoop -> Loop 'c'\nUnreached -> 'd'") == [
        "rule S",
        '-> "a"',
        "# Left out, as Missing has no rule: Missing",
        '# Left out, as Loop derives no string: Loop "b"',
        "# Left out, as it derives no string: Loop",
        "rule Unreached",
        '-> "d"',
    ]


def test_lost_probability_goes_to_a_character_that_the_grammar_lacks():
    assert rules("S -> '∅' [.7] | Missing [0.3]")[-1].startswith('-> "∆" [0.3]')


def test_sum_above_one_is_pointed_out():
    assert "add up to 1.005" in rules("S -> 'a' [0.5] | 'b' [0.505]")[-1]


def test_duplicates_are_merged():
    assert rules("S -> 'a' [0.1] | 'b' [0.7]\nS -> \"a\" [0.2]")[1:] == [
        '-> "a" [0.3]  # merges 2 identical productions',
        '-> "b" [0.7]',
    ]


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("# nothing\n", 1, 1, "no rules"),
        ("S 'a'", 1, 3, "expected `->`"),
        ("S->A", 1, 5, "space before"),
        ("S[NUM=?n] -> 'a'", 1, 2, "feature grammars"),
        ("S -> 'a'\n  | 'b'", 2, 3, "expected a nonterminal"),
        ("S -> 'a' \\\n   'b", 2, 4, "closing quote"),
        ("S -> 'a' # why", 1, 10, "comment"),
        ("S -> A, B", 1, 7, "unexpected `,`"),
        ("S -> 'a' [0.5", 1, 10, "closing bracket"),
        ("S -> 'a' [1.5]", 1, 10, "not a probability"),
        ("S -> 'a' [0.5.] | 'b' [0.5]", 1, 10, "not a probability"),
        ("S -> A [1]\n A -> 'a' [0.5] | 'b'", 2, 2, "add up to 0.5"),
        ("%begin S\nS -> 'a'", 1, 1, "unknown directive"),
        ("%start\nS -> 'a'", 1, 1, "one nonterminal"),
        ("%start T\nS -> 'a'", 1, 8, "has no rule"),
        ("S -> a b", 1, 1, "derives no string"),
    ],
)
def test_errors_are_located(text, line, column, words):
    [problem] = problems(text)
    assert problem[:2] == (line, column)
    assert words in f"{problem[2]} {problem[3]}"


def test_all_errors_come_in_one_run():
    found = problems("S -> A [0.5]\nA 'a'\nA -> 'b' [0.5]\nB -> 'c [1]\n")
    assert [problem[0] for problem in found] == [1, 2, 4]


@pytest.mark.parametrize("last", ["0.48", "0.49", "0.491", "0.509", "0.51", "0.52"])
def test_tolerance_is_nltks(last):
    text = f"S -> 'a' [0.5] | 'b' [{last}]"
    try:
        nltk.PCFG.fromstring(text)
    except ValueError:
        assert problems(text)
    else:
        assert rules(text)


def test_a_long_chain_converts_in_linear_time():
    # Each rule finishes only after the next does, which is the worst order for repeated sweeps.
    text = "".join(f"N-{i} -> 'a' N-{i + 1}\n" for i in range(30_000)) + "N-30000 -> 'b'"
    started = time.process_time()
    assert converted(text).count("\nrule ") == 30_001
    assert time.process_time() - started < 20


ATTACHMENT = """
%start S
NP-SBJ -> 'she' [0.5] | NP [0.5]
S -> NP-SBJ VP [1.0]
VP -> 'sees' NP [0.6] | VP PP [0.3] | Missing [0.1]
NP -> NP PP [0.333] | 'stars' [0.333] | 'lenses' [0.333]
PP -> with NP [1.0]
with -> 'with' [1.0]
"""
SENTENCES = ["she sees stars", "stars with lenses sees stars with lenses with lenses", "she sees", "sees she"]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("S -> S S | 'a'", ["a", "a a a", "a a a a a a"]),
        ("S -> A A | A A\nA -> 'a' | 'a' | B\nB -> 'a'", ["a", "a a"]),
        ("S -> A A 'b' | Loop\nA -> 'a' |\nLoop -> 'c' Loop", ["b", "a b", "a a b", "c"]),
        ("S -> a 'a' | in\na -> 'a' | S\nin -> 'in'", ["a a", "in a a", "a in"]),
    ],
)
def test_end_to_end_parse_counts_are_nltks(text, sentences):
    module = attrigram.loads(converted(text))
    parser = nltk.BottomUpChartParser(nltk.CFG.fromstring(text))
    for words in map(str.split, sentences):
        assert (module.recognize(words).derivations or 0) == len(list(parser.parse(words)))


@pytest.mark.parametrize("sentence", SENTENCES)
def test_end_to_end_probabilities_are_nltks(sentence):
    words = sentence.split()
    expected = sum(tree.prob() for tree in nltk.InsideChartParser(nltk.PCFG.fromstring(ATTACHMENT)).parse(words))
    record = attrigram.loads(converted(ATTACHMENT)).recognize(words).to_dict()
    if expected:
        assert record["log_likelihood"]["toy"] == pytest.approx(math.log(expected), abs=1e-9)
    else:
        assert record["status"] == "no_parse"


def test_end_to_end_trees_keep_the_spelling():
    tree = attrigram.loads(converted(ATTACHMENT)).recognize("she sees stars").tree
    assert [child.name for child in tree.children] == ["NP-SBJ", "VP"]


TREES = [
    r"(S (`` ``) (NP (PRP$ my) (JJ 1\/2) (NN kettle)) (VP (VBZ hums)) ('' '') (. .))",
    """(S (NP (# #) (CD 5)) (, ,) (VP (VBZ 's) (ADVP|PRT "it's")) (: ;))""",
]


@pytest.mark.parametrize("has_header", [True, False])
def test_a_treebank_grammar_as_nltk_prints_it(has_header):
    trees = [nltk.Tree.fromstring(text) for text in TREES]
    for tree in trees:
        tree.chomsky_normal_form(vertMarkov=1)
    productions = trees[0].productions() * 20_000 + trees[1].productions()
    grammar = nltk.induce_pcfg(nltk.Nonterminal("S"), productions)
    text = str(grammar) if has_header else "\n".join(map(str, grammar.productions()))
    assert "e-05]" in text
    module = attrigram.loads(converted(text))
    for tree in trees:
        [parse] = nltk.ViterbiParser(grammar).parse(tree.leaves())
        assert module.recognize(tree.leaves()).log_likelihood["toy"] == pytest.approx(math.log(parse.prob()), abs=1e-4)


def test_the_printed_header_names_the_start():
    assert rules("Grammar with 2 productions (start state = T)\n    A -> 'a'\n    T -> A A")[0] == "rule T"
