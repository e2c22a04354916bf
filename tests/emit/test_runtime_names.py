"""A standalone module has one namespace, in which a second definition of a name would silently replace the first."""

import ast
from collections import defaultdict
from pathlib import Path

from attrigram_templates import runtime


def defined_by(statement):
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    targets = [statement.target] if isinstance(statement, ast.AnnAssign) else getattr(statement, "targets", [])
    return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]


def test_no_two_files_of_the_runtime_define_one_name():
    homes = defaultdict(set)
    for path in Path(runtime.__file__).parent.rglob("*.py"):
        for statement in ast.parse(path.read_text(encoding="utf-8")).body:
            for name in defined_by(statement):
                homes[name].add(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1 and name != "__all__"} == {}
