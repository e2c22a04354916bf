"""Reads the numbers of a fitted grammar back into a description. The compiler only says what names mean."""

import re
from copy import deepcopy

from attrigram.diagnostics import Report, Source
from attrigram.model.build import build_model
from tests.properties.description import Block, Density, Errors

_DENSITY = re.compile(r"(?:(\w+)\.)?\(?([\w, ]+?)\)? ~ (.+?)(?: when (.+?))?(?: power (\S+))?")
_EDIT = re.compile(r'(insert|delete|substitute)(?: (\w+))?(?:(?: as)? "(.*)")?:? (\S+)')


def read_fitted(grammar, text):
    """`grammar` with the statistics of `text`. Everything else in `text` must be as `grammar` has it."""
    fitted, kept = deepcopy(grammar), []
    fitted.blocks, fitted.errors = [], None
    alternatives = (alternative for rule in fitted.rules for alternative in rule.alternatives)
    lines = _lines(text)
    paths = _positional_paths(text)
    for line in lines:
        if found := re.fullmatch(r"(?:class )?(\S+) \{", line):
            if found[1] == "errors":
                fitted.errors = _errors(lines)
            else:
                fitted.blocks.append(_block(found[1], lines, paths))
            continue
        kept.append(line)
        if line.startswith("->") and (alternative := next(alternatives)).probability is not None:
            alternative.probability = _number(re.search(r" \[(.*?)\]", line)[1])
    bare = deepcopy(fitted)
    bare.blocks, bare.errors = [], None
    assert kept == list(_lines(str(bare))), "fit changed more than the numbers"
    return fitted


class _number(float):
    """Prints as it was written."""

    def __new__(cls, text):
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __str__(self):
        return self.text


def _lines(text):
    """A line runs on inside brackets."""
    whole = ""
    for line in text.splitlines():
        whole = f"{whole} {line.strip()}".strip()
        if whole and whole.count("(") == whole.count(")") and whole.count("[") == whole.count("]"):
            yield whole
            whole = ""


def _positional_paths(text):
    """A description counts the parts that `fit` names by their content."""
    paths = {}
    for rule in build_model([Source("fitted", text)], Report()).grammars[0].rules.values():
        path = paths.setdefault(rule.name, rule.name)
        for i, alternative in enumerate(rule.alternatives, 1):
            paths[alternative.name] = f"{path}.{i if alternative.spellings else alternative.label}"
            for j, item in enumerate(alternative.items, 1):
                paths[f"{alternative.name}.{item.name}"] = (
                    f"{paths[alternative.name]}.{j if item.spellings else item.name}"
                )
    return paths


def _block(name, lines, paths):
    block = Block(name)
    while (line := next(lines)) != "}":
        word, _, rest = line.partition(" ")
        path, _, numbers = rest.partition(": ")
        if word == "errors":
            block.errors = _errors(lines)
        elif word == "prior":
            block.prior = float(rest)
        elif word == "rule":
            shares = {paths.get(f"{path}.{key}", key): share for key, share in map(str.split, numbers.split(","))}
            block.rules[paths[path]] = {key.rpartition(".")[2]: float(share) for key, share in shares.items()}
        elif word == "repeat" and " ~ " in rest:
            path, _, distribution = rest.partition(" ~ ")
            block.repeats[paths.get(path, path)] = distribution
        elif word == "repeat":
            block.repeats[paths.get(path, path)] = float(numbers)
        else:
            block.densities.append(_density(line))
    return block


def _density(line):
    node, names, distribution, when, power = _DENSITY.fullmatch(line).groups()
    return Density(node, tuple(names.split(", ")), distribution, when, float(power or 1))


def _errors(lines):
    errors = Errors({})
    while (line := next(lines)) != "}":
        if " ~ " in line:
            errors.densities.append(_density(line))
        elif line.startswith("limit "):
            errors.limit = int(line.split()[1])
        else:
            edit, terminal, symbol, rate = _EDIT.fullmatch(line).groups()
            if terminal and symbol:
                errors.substitutes[terminal, symbol] = float(rate)
            elif terminal or symbol:
                (errors.deletes if terminal else errors.inserts)[terminal or symbol] = float(rate)
            else:
                errors.rates[edit] = float(rate)
    return errors
