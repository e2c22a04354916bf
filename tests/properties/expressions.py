"""Evaluates an expression. An undefined value is None where it is stored and an exception while it is read."""

import ast
import math
import operator
import statistics
from functools import cache

import numpy as np

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda value, values: value in values,
    ast.NotIn: lambda value, values: value not in values,
}
MATH = ("pi", "sqrt", "exp", "log", "sin", "cos", "tan", "atan2", "hypot", "floor", "degrees", "radians")
BUILTINS = {name: getattr(math, name) for name in MATH}
BUILTINS |= {"abs": abs, "min": min, "max": max, "norm": lambda vector: math.hypot(*vector)}
BUILTINS |= {"len": len, "set": set, "all": all, "any": any}
FOLDS = {
    "sum": lambda values: np.sum(values, axis=0).tolist(),
    "mean": lambda values: np.mean(values, axis=0).tolist(),
    "std": statistics.pstdev,
    "min": min,
    "max": max,
    "first": operator.itemgetter(0),
    "last": operator.itemgetter(-1),
}


class AttributeList(list):
    """No vector: `+` joins two."""


class Undefined(Exception):
    pass


def evaluate(text, read, children=None, span=None, single=()):
    """`read` gives the value of a bare name, and `children` the nodes under each item's name.

    The items in `single` have one node, and any other gives a list.
    """
    at_hand = {}  # the elements of the comprehensions that are under way

    def nodes(name):
        return [at_hand[name]] if name in at_hand else children[name]

    def chosen(comprehension, term):
        """`term` of each element that the conditions choose."""
        (clause,) = comprehension.generators
        found = []
        for element in children[clause.iter.id]:
            at_hand[clause.target.id] = element
            try:
                if all(value(test) for test in clause.ifs):
                    found.append(term())
            finally:
                del at_hand[clause.target.id]
        return found

    def lazily(node):
        try:
            return value(node)
        except Undefined:
            return None

    def folded(fold, values, keywords):
        if not values and keywords:
            return value(keywords[0].value)
        return FOLDS[fold](values if fold in ("first", "last") else [_defined(each) for each in values])

    def value(node):
        return _defined(unchecked(node))

    def unchecked(node):
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return BUILTINS[name] if name in BUILTINS else read(name)
            case ast.Attribute(ast.Name(item), name):
                if item in single or item in at_hand:
                    return nodes(item)[0].read(name)
                return AttributeList(_defined(child.read(name)) for child in children[item])
            case ast.ListComp(term) | ast.GeneratorExp(term):
                return AttributeList(chosen(node, lambda: value(term)))
            case ast.List(elements) | ast.Tuple(elements):
                return [value(element) for element in elements]
            case ast.Subscript(container, index):
                return _apply(operator.getitem, value(container), value(index))
            case ast.UnaryOp(op, operand):
                return OPERATORS[type(op)](value(operand))
            case ast.BinOp(left, op, right):
                operands = value(left), value(right)
                if any(isinstance(operand, AttributeList) for operand in operands):
                    return AttributeList([*operands[0], *operands[1]])
                return _by_element(OPERATORS[type(op)], *operands)
            case ast.IfExp(test, body, otherwise):
                return value(body if value(test) else otherwise)
            case ast.BoolOp(op, operands):
                for operand in operands:
                    if bool(result := value(operand)) == isinstance(op, ast.Or):
                        break
                return result
            case ast.Compare(first, ops, rest):
                return all(OPERATORS[type(op)](value(a), value(b)) for a, op, b in zip([first, *rest], ops, rest))
            case ast.Call(ast.Name("span"), arguments):
                return nodes(arguments[0].id)[0].span if arguments else span
            case ast.Call(ast.Name("count"), [ast.Name(item)]):
                return len(children[item])
            case ast.Call(ast.Name("count"), [ast.GeneratorExp() as comprehension]):
                return len(chosen(comprehension, lambda: 1))
            case ast.Call(ast.Name(fold), [ast.GeneratorExp(term) as comprehension], keywords) if fold in FOLDS:
                return folded(fold, chosen(comprehension, lambda: lazily(term)), keywords)
            case ast.Call(ast.Name(fold), [ast.Attribute(ast.Name(item), name)], keywords) if fold in FOLDS:
                return folded(fold, [child.read(name) for child in children[item]], keywords)
            case ast.Call(function, arguments):
                return _apply(value(function), *map(value, arguments))
        raise NotImplementedError(ast.unparse(node))

    try:
        return value(_parse(text))
    except Undefined:
        return None


@cache
def _parse(text):
    return ast.parse(text, mode="eval").body


def _defined(value):
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        raise Undefined
    return value


def _apply(function, *arguments):
    try:
        return _defined(function(*arguments))
    except (ArithmeticError, IndexError, ValueError):
        raise Undefined from None


def _by_element(function, left, right):
    if isinstance(left, list) or isinstance(right, list):
        return [_apply(function, float(a), float(b)) for a, b in np.broadcast(left, right)]
    return _apply(function, left, right)
