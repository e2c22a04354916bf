"""The folds of a repeat that make a list, or that pass over some elements.

`list(user)` takes one value from each element, and `join(users)` a list of them.
`last(amount|is_pay)` is the last `amount` among the elements whose `is_pay` is above 0. It has a meaning only once
`sum(is_pay)` is above 0 too.
"""

from dataclasses import replace

from attrigram.model.expressions import BOOL, INTEGER, NUMBER, Expr, Type, apply, call, const, ref, sequence
from attrigram.model.grammar import Alternative, Attribute, Item, Rule

_LISTS = ("list", "join")


def is_selection(key: str) -> bool:
    return "|" in key or key.partition("(")[0] in _LISTS


def selection_step(more: Alternative, key: str, element: str) -> Expr:
    """The fold after one more element, which goes by the name `element`. It also serves for the first."""

    def renamed(expr: Expr) -> Expr:
        if expr.op == "ref" and expr.value.startswith("next."):
            return replace(expr, value=element + expr.value.removeprefix("next"))
        return replace(expr, args=tuple(map(renamed, expr.args)))

    return renamed(more.equations[key])


def add_selections(rule: Rule, item: Item, elements: dict[str, Attribute]) -> None:
    """Sets their equations in the rule of the repeat."""
    for key, (kind, source) in item.folds.items():
        if kind in _LISTS:
            _add_list(rule, key, elements[source])
        elif key in item.selectors:
            _add_selection(rule, key, kind, elements[source], elements[item.selectors[key]])


def _next(attribute: Attribute) -> Expr:
    return ref(f"next.{attribute.name}", attribute.type, attribute.defined)


def _add_list(rule: Rule, key: str, source: Attribute) -> None:
    """An element gives one value, or a list of any number."""
    is_list = source.type.varies
    type_ = source.type if is_list else sequence(source.type)
    rule.attributes[key].type = type_
    own = _next(source) if is_list else apply("list", type_, _next(source))
    step = call(
        "runtime.concatenated" if is_list else "runtime.appended",
        type_,
        ref(f"prev.{key}", type_, source.defined),
        _next(source),
    )
    for alternative in rule.alternatives:
        first = call("runtime.as_list", type_, own if alternative.items else apply("list", type_))
        first = replace(first, defined=first.args[0].defined)
        alternative.equations[key] = step if len(alternative.items) == 2 else first


def _add_selection(rule: Rule, key: str, kind: str, source: Attribute, selector: Attribute) -> None:
    attribute = rule.attributes[key]
    attribute.defined &= selector.defined
    type_ = attribute.type
    so_far = ref(f"prev.{key}", type_, attribute.defined)
    count = ref(f"prev.sum({selector.name})", INTEGER, selector.defined)
    value = _next(source)
    if kind == "spread":
        later = apply("+", type_, so_far, _squared_deviation(type_, value, count, source.name))
        value = apply("*", type_, const(0.0), value)
    elif kind in ("min", "max"):
        later = apply("least" if kind == "min" else "greatest", type_, so_far, value)
    else:
        later = so_far
    is_first = apply("compare", BOOL, count, const(0), value=("==",))
    chosen = value if kind == "last" else apply("if", type_, is_first, value, later)
    for alternative in rule.alternatives:
        if len(alternative.items) == 2:
            alternative.equations[key] = apply("if", type_, _next(selector), chosen, so_far)


def _squared_deviation(type_: Type, value: Expr, count: Expr, source: str) -> Expr:
    """Welford's update. An element that is passed over adds 0 to the sum."""
    gap = apply("-", type_, value, apply("/", type_, ref(f"prev.sum({source})", type_, False), count))
    share = apply("/", NUMBER, count, apply("+", INTEGER, count, const(1)))
    return apply("*", type_, apply("**", type_, gap, const(2)), share)
