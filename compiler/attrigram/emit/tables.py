"""The grammar itself as data: its terminals, its rules with their equations, and what its densities score."""

import textwrap

from attrigram.core.edits import matched
from attrigram.core.lowering import is_repeat
from attrigram.emit.context import Context
from attrigram.emit.inputs import front_code
from attrigram.emit.layout import block, comment, literal, quote
from attrigram.model.grammar import INSERTED, SPAN, Alternative, Attribute, Grammar, Site
from attrigram.model.inputs import points_or_raw


def scored_symbols(grammar: Grammar) -> list[str]:
    """The symbols that the terminals name, then those that only a density on `symbol` does."""
    symbols = grammar.symbols
    for density in (density for class_ in grammar.classes for density in class_.statistics.densities):
        if density.site.owner in grammar.terminals and "symbol" in density.site.attributes:
            keys = [key for component in density.components for key in component.parameters["table"].value]
            symbols += [key[density.site.attributes.index("symbol")] if isinstance(key, tuple) else key for key in keys]
    for values in (expr.value for expr in grammar.measured.values() if expr.op == "summary"):
        symbols += [
            symbol for value in map(values.get, ("of", "run", "symbols")) if isinstance(value, list) for symbol in value
        ]
    return list(dict.fromkeys(symbols))


def features(grammar: Grammar, decide: str) -> set[str]:
    """The flags of runtime/features.py that the grammar sets, whatever its engine."""
    inputs = [a for t in grammar.terminals.values() for n, a in t.attributes.items() if n != "symbol"]
    inputs += grammar.givens.values()
    inner = [attribute for rule in grammar.rules.values() for attribute in rule.attributes.values()]
    expressions = [expr for alternative in grammar.alternatives for expr in alternative.equations.values()]
    found = {
        "_CYCLIC": grammar.cyclic,
        "_ERRORS": grammar.channels,
        "_GAPS": any(attribute.may_be_missing for attribute in inputs),
        "_GIVENS": grammar.givens or points_or_raw(grammar),
        "_GUARDS": any(alternative.guards for alternative in grammar.alternatives),
        "_HIDDEN": any(not rule.spelling for rule in grammar.rules.values()),
        "_IDS": any(attribute.type.is_discrete for attribute in inputs),
        "_IMAGES": grammar.input and grammar.input.steps[0].name == "contour",
        "_INHERITED": any(attribute.inherited for attribute in inner),
        "_INK": grammar.input and grammar.input.steps[0].name == "points",
        "_INPUT": grammar.input,
        "_LEAST_SQUARES": decide != "bayes",
        "_LONG_SYMBOLS": any(len(symbol) > 1 for symbol in scored_symbols(grammar)),
        "_MEASURED": grammar.measured,
        "_POINTS_OR_RAW": points_or_raw(grammar),
        "_PYTHON": any(expr.calls_python for expr in [*expressions, *grammar.rejections.values()]),
        "_REJECTS": grammar.rejections,
        "_SPANS": any(key.endswith(SPAN) for expr in expressions for key in expr.reads),
        "_SPELLINGS": _spellings(grammar) or any(not name.isidentifier() for name in grammar.terminals),
        "_SURPRISE": grammar.reads_surprise,
        "_TOKEN_SITES": any(site.owner in grammar.terminals for site in grammar.sites.values()),
        "_VECTORS": any(attribute.type.is_vector for attribute in inputs + inner),
        "_WILDCARDS": any(terminal.wildcard for terminal in grammar.terminals.values()),
    }
    return {flag for flag, value in found.items() if value}


def grammar_code(context: Context, has_gaps: bool) -> list[str]:
    """The statement that makes `grammar`. `has_gaps` is for the module: its sites then say what may be missing."""
    grammar = context.grammar
    terminals = [
        f"{quote(name)}: ({literal(matched(terminal))}, {_defaults(context, terminal.attributes)}),"
        for name, terminal in grammar.terminals.items()
    ]
    givens = [f"{quote(n)}: ({_kind(a)}, {_default(context, a)})," for n, a in grammar.givens.items()]
    sites = [f"{quote(name)}: {_site(context, site, has_gaps)}," for name, site in grammar.sites.items()]
    rejections = [f"{quote(text)}: {context.function(expr)}," for text, expr in grammar.rejections.items()]
    lines = [
        "classes,",
        *(front_code(grammar.input) if grammar.input else ()),
        f"terminals={{{' '.join(terminals)[:-1]}}},",
    ]
    if columns := ", ".join(f"{quote(name)}: {_kind(attribute)}" for name, attribute in grammar.columns.items()):
        lines.append(f"columns={{{columns}}},")
    lines += _table("givens", "values of the whole pattern: (kind, default)", givens) if givens else []
    lines += context.measured
    lines += [f"attributes={literal(list(grammar.start.attributes))},"] if grammar.start.attributes else []
    rules = [line for alternative in grammar.alternatives for line in _alternative(context, alternative)]
    lines += _table("rules", "Rule.alternative: (items, equations)", rules)
    lines += _table("sites", 'what densities score: (the symbol, or "" for the root; attributes; condition)', sites)
    lines += block("rejections={", rejections, "},") if rejections else []
    lines += [f"spellings={literal(_spellings(grammar))},"] if _spellings(grammar) else []
    lines += ["long_symbols=True,"] if "_LONG_SYMBOLS" in context.flags else []
    lines += ["cyclic=True,"] if grammar.cyclic else []
    lines += ["column_forms=column_forms,"] if context.column_forms else []
    return block("grammar = _Grammar(", lines, ")")


def _table(keyword: str, legend: str, rows: list[str]) -> list[str]:
    return block(f"{keyword}={{" + f"  # {legend}" * bool(rows), rows, "},")


def _spellings(grammar: Grammar) -> dict[str, str]:
    return {name: rule.spelling for name, rule in grammar.rules.items() if rule.spelling not in ("", name)}


def _kind(attribute: Attribute) -> str:
    return literal(attribute.kind)


def _default(context: Context, attribute: Attribute) -> str:
    if attribute.default is None:
        return "math.nan" if attribute.optional else "None"
    return default_value(context, attribute)


def default_value(context: Context, attribute: Attribute) -> str:
    assert attribute.default is not None
    value = attribute.default.value
    if attribute.type.is_discrete or isinstance(value, float):
        return context.constant(attribute.default)
    return literal([float(x) for x in value] if attribute.type.is_vector else float(value))


def _defaults(context: Context, attributes: dict[str, Attribute]) -> str:
    return "{" + ", ".join(f"{quote(n)}: {_default(context, a)}" for n, a in attributes.items() if n != "symbol") + "}"


def _alternative(context: Context, alternative: Alternative) -> list[str]:
    read = {key.partition(".")[0] for target, e in alternative.equations.items() for key in (target, *e.reads)}
    read |= {item.name for item in alternative.items if item.symbol in context.scored_rules}
    items = [
        item.symbol
        if item.name == item.symbol or (item.name.isdigit() and item.name not in read)
        else f"{item.name}:{item.symbol}"
        for item in alternative.items
    ]
    equations = ", ".join(f"{quote(target)}: {context.function(e)}" for target, e in alternative.equations.items())
    # In pieces, so that a long chain can be broken over lines.
    pieces = textwrap.wrap(" ".join(items), 96, break_long_words=False, break_on_hyphens=False, drop_whitespace=False)
    # Python cannot compile thousands of `+` in a row.
    body = " + ".join(map(quote, pieces or [""])) if len(pieces) < 100 else f'"".join({literal(pieces)})'
    entry = f"{quote(alternative.name)}: ({body}, {{{equations}}}),"
    if not is_repeat(alternative.rule):
        return [comment(f"{alternative.rule} -> {alternative.text}"), entry]
    title = comment(f"the repeat in {alternative.rule.rpartition('.')[0]}, one element at a time")
    return [title, entry] if alternative.label == "stop" else [entry]


def _site(context: Context, site: Site, has_gaps: bool) -> str:
    parts = [quote(site.owner), literal(list(site.attributes))]
    if site.condition:
        parts.append(context.function(site.condition))
    if has_gaps:
        attributes = [context.grammar.attributes_of(site.owner)[name] for name in site.attributes]
        gaps = [site.owner == INSERTED or a.may_be_missing for a in attributes for _ in range(a.type.size or 1)]
        if len(gaps) > 1 and (any(gaps) or context.grammar.channels) and context.decide == "bayes":
            context.families.add("normal_vector")
        parts.append(f"gaps={gaps}" if len(set(gaps)) > 1 or len(gaps) < 3 else f"gaps=[{gaps[0]}] * {len(gaps)}")
    return f"_Site({', '.join(parts)})"
