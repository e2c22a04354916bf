"""A grammar's `reject` rules, and the summaries of the tokens that they read."""

from attrigram.emit.context import Context
from attrigram.emit.formulas import equation_code
from attrigram.emit.layout import block, literal, quote
from attrigram.model.expressions import Expr


def rejections_code(context: Context, symbols: list[str]) -> list[str]:
    """Arguments of the runtime's grammar. `symbols` are all that the grammar names."""
    grammar = context.grammar
    if not grammar.rejections:
        return []
    matched = set(grammar.symbols)
    others = [symbol for symbol in symbols if symbol not in matched]
    tables = {
        "named_conditions": {name: quote(text) for name, text in grammar.named_conditions.items()},
        "rejection_summaries": {text: _summary(expr, others) for text, expr in grammar.rejection_summaries.items()},
    }
    statements = [statement for statement in grammar.statements if statement.kind.startswith("reject")]
    spans = {text: each.span for each in statements for part in each.parts for text in (part.text, part.one_line)}
    rules = []
    for reason, expr in grammar.rejections.items():
        entry = f"{quote(reason)}: {equation_code(context, expr, on_columns=True)},"
        rules += context.remarked(spans.get(reason), [entry])
    lines = block("rejections={", rules, "},")
    for keyword, table in tables.items():
        if table:
            lines += block(f"{keyword}={{", [f"{quote(key)}: {code}," for key, code in table.items()], "},")
    return lines


def _summary(expr: Expr, other_symbols: list[str]) -> str:
    values = expr.value
    if expr.text != "unknown":
        arguments = ", ".join(f"{key}={literal(value)}" for key, value in values.items())
        return f"runtime.{'TokenFold' if 'fold' in values else 'TokenCount'}({arguments})"
    if "name" in values:
        return f"runtime.UnknownCount(frozenset({literal(values['known'])}), {quote(values['name'])})"
    return f"runtime.UnknownCount(frozenset({literal(other_symbols)}))"
