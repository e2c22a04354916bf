"""The runtime is an ordinary typed package, and the commands reach a model only through its types."""

import ast
import re
from collections import Counter

from attrigram.emit.runtime_source import read_file, sources
from attrigram_templates.runtime import flags
from tests.terminal import ROOT

TREES = {path: ast.parse(text) for path, text in sources().items()}


def words(node):
    return set(re.findall(r"\w+", ast.unparse(node)))


def loose_names():
    """`Any`, and each alias that holds it or another such alias."""
    aliases = {}
    for node in (node for tree in TREES.values() for node in tree.body):
        if isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) == "TypeAlias":
            aliases[node.target.id] = words(node.value)
        elif isinstance(node, ast.Assign) and not isinstance(node.value, ast.Call | ast.Constant):
            aliases[ast.unparse(node.targets[0])] = words(node.value)
    loose = {"Any"}
    while more := {name for name, parts in aliases.items() if parts & loose} - loose:
        loose |= more
    return loose


def signature(function):
    annotations = [each.annotation for each in ast.walk(function.args) if isinstance(each, ast.arg)]
    return {word for each in [*annotations, function.returns] if each for word in words(each)}


def test_at_most_a_quarter_of_the_functions_have_any_in_their_signature():
    functions = [node for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    loose = loose_names()
    assert sum(bool(signature(function) & loose) for function in functions) <= len(functions) / 4


def test_no_two_files_define_one_name():
    """A standalone module has one namespace."""
    counts = Counter(name for path in sources() for name in read_file(path).texts if name != "__all__")
    assert [name for name, count in counts.items() if count > 1] == []


def test_every_flag_is_on_and_in_use():
    named = {name: value for name, value in vars(flags).items() if name.isupper()}
    used = {word for path, text in sources().items() if path != "flags.py" for word in re.findall(r"HAS_\w+", text)}
    assert used == named.keys() and all(named.values())


def test_the_compiler_names_nothing_private_in_the_runtime():
    private = []
    for path in (ROOT / "compiler").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("attrigram_templates"):
                private += [(path.name, alias.name) for alias in node.names if alias.name.startswith("_")]
            elif isinstance(node, ast.Attribute) and re.fullmatch(r"_[^_].*", node.attr):
                owner = ast.unparse(node.value)
                is_of_a_model = re.search(r"(module|model|runtime|result|batch|engine|grammar)_?$", owner)
                private += [(path.name, ast.unparse(node))] if is_of_a_model else []
    assert private == []
