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
FOLDS = {
    "sum": lambda values: np.sum(values, axis=0).tolist(),
    "mean": lambda values: np.mean(values, axis=0).tolist(),
    "std": statistics.pstdev,
    "min": min,
    "max": max,
    "first": operator.itemgetter(0),
    "last": operator.itemgetter(-1),
}


class Undefined(Exception):
    pass


def evaluate(text, read, children=None, span=None):
    """`read` gives the value of a bare name, and `children` the nodes under each item's name."""

    def value(node):
        return _defined(unchecked(node))

    def unchecked(node):
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return BUILTINS[name] if name in BUILTINS else read(name)
            case ast.Attribute(ast.Name(item), name):
                return children[item][0].read(name)
            case ast.List(elements) | ast.Tuple(elements):
                return [value(element) for element in elements]
            case ast.Subscript(container, index):
                return value(container)[value(index)]
            case ast.UnaryOp(op, operand):
                return OPERATORS[type(op)](value(operand))
            case ast.BinOp(left, op, right):
                return _by_element(OPERATORS[type(op)], value(left), value(right))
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
                return children[arguments[0].id][0].span if arguments else span
            case ast.Call(ast.Name("count"), [ast.Name(item)]):
                return len(children[item])
            case ast.Call(ast.Name(fold), [ast.Attribute(ast.Name(item), name)], keywords) if fold in FOLDS:
                values = [child.read(name) for child in children[item]]
                if not values and keywords:
                    return value(keywords[0].value)
                return FOLDS[fold](values if fold in ("first", "last") else [_defined(each) for each in values])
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
    except (ArithmeticError, ValueError):
        raise Undefined from None


def _by_element(function, left, right):
    if isinstance(left, list) or isinstance(right, list):
        return [_apply(function, float(a), float(b)) for a, b in np.broadcast(left, right)]
    return _apply(function, left, right)
