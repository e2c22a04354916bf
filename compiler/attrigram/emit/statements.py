"""Semantic rules, guards and densities as statements in line, for the deterministic engines."""

from collections.abc import Callable, Sequence

from attrigram.emit.context import Context
from attrigram.emit.layout import indent, quote, tuple_of
from attrigram.emit.printers import ColumnPrinter, ScalarPrinter, can_raise
from attrigram.model.expressions import BOOL, NUMBER, Expr
from attrigram.model.grammar import Attribute, Site


class Statements:
    """Collects the statements of a function that adds to `scores`, and returns None when a guard fails."""

    def __init__(self, context: Context, name: Callable[[Expr], str], columns: bool = False) -> None:
        self.context, self.columns = context, columns
        self.print = (ColumnPrinter if columns else ScalarPrinter)(context.naming(name))
        self.lines: list[str] = []

    def assign(self, name: str, expr: Expr, declares: bool = False) -> None:
        """One that `declares` its variable says so if it may hold an undefined value in place of another type."""
        is_mixed = declares and not self.columns and can_raise(expr) and expr.type != NUMBER
        line = f"{name}{': Any' * is_mixed} = {self.print(expr)}"
        if expr.op == "+" and not expr.type.is_vector and not self.columns and self.print(expr.args[0]) == name:
            line = f"{name} += {self.print(expr.args[1])}"
        if not self.columns and can_raise(expr):
            self.lines += attempted([line], f"{name} = {undefined_value(expr)}")
        elif line != f"{name} = {name}":
            self.lines.append(line)

    def guard(self, expr: Expr) -> None:
        if self.columns:
            self.lines.append(f"runtime.require_columns(scores, {self.print(expr)})")
        elif not can_raise(expr):
            self.lines += [
                f"if not runtime.is_true({self.print(expr)}):" if not expr.defined else f"if not ({self.print(expr)}):",
                "    return None",
            ]
        else:
            self.assign("applies", expr)
            self.lines += ["if not runtime.is_true(applies):", "    return None"]

    def weigh(self, site: Site, point: str, condition: Expr | None, points: str = "") -> None:
        """Scores a point now, or adds it to the list `points` to be scored with the others."""
        densities = densities_of(site)
        line = f"{points}.append({point})" if points else f"runtime.weigh(scores, {densities}, {point})"
        if condition is None:
            self.lines.append(line)
        elif self.columns:
            self.lines.append(f"runtime.weigh_where(scores, {densities}, {point}, {self.print(condition)})")
        elif condition.defined:
            self.lines += [f"if {self.print(condition)}:", *indent([line])]
        else:
            self.assign("applies", condition)
            self.lines.append(f"runtime.weigh_if(scores, {densities}, {point}, applies)")


def attempted(lines: list[str], otherwise: str) -> list[str]:
    return ["try:", *indent(lines), "except runtime.UNDEFINED_ERRORS:", *indent([otherwise])]


def undefined_value(expr: Expr) -> str:
    if expr.type.is_vector:
        return f"[math.nan] * {expr.type.size}"
    return "runtime.NEITHER" if expr.type == BOOL else "math.nan"


def point(values: list[tuple[Attribute, str]]) -> str:
    """What a density takes: one value, or a flat sequence of them."""
    values = [(each, f"({text})" if each.type.is_vector and " if " in text else text) for each, text in values]
    if len(values) == 1:
        return f"{values[0][1]}[0]" if values[0][0].type.size == 1 else values[0][1]
    return tuple_of(f"*{text}" if attribute.type.is_vector else text for attribute, text in values)


def densities_of(site: Site) -> str:
    return f"on[{quote(site.name)}]"


def with_densities(functions: list[str], setup: Sequence[str] = ()) -> list[str]:
    """Some functions and their setup, after the name by which they read the densities."""
    lines = [*setup, "", *functions]
    return ["on = grammar.densities"] * any('on["' in line for line in lines) + lines


def missing(attribute: Attribute) -> str:
    return f"[math.nan] * {attribute.type.size}" if attribute.type.is_vector else "math.nan"
