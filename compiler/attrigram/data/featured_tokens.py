"""Works out a grammar's features by themselves, with the code that modules ship, for `attrigram tokens`."""

from attrigram.data.tokens import Unreadable
from attrigram.model.grammar import Grammar
from attrigram.modules.loading import model_of_grammar
from attrigram_templates.runtime.core.values import Pattern, Record
from attrigram_templates.runtime.features.pipeline import Features
from attrigram_templates.runtime.features.times import iso_text


def features_of(grammar: Grammar) -> Features | None:
    """Of a grammar that need not be fitted or have rules. They read the tokens of any front end but `text`."""
    if not grammar.has_features:
        return None
    kinds = ["spelling_rule", "givens", "terminals", "feature", *["input"] * bool(grammar.features.split)]
    lines = [statement.one_line for statement in grammar.statements if statement.kind in kinds]
    constants = [each for each in grammar.statements if each.kind == "let"]
    lines += [each.one_line for each in constants if all(node.kind != "free" for node in each.walk())]
    made = grammar.input.steps[-1].attributes if grammar.input else {}
    read = [f"optional {each.declaration}" for name, each in grammar.features.inputs.items() if name in made]
    quoted = (terminal.span.text for name, terminal in grammar.terminals.items() if name.startswith("'"))
    lines += [f"terminal every_token_({', '.join(read)}) = any", f"rule Tokens_ -> every_token_ {' '.join(quoted)}"]
    return model_of_grammar("\n".join(["grammar tokens", "module lean", *lines])).grammars[0].features


def featured_record(features: Features, record: Record | ValueError) -> dict[str, object]:
    """With its tokens in order, and a list for each feature. `symbol` is a rewritten one. It reads the same again."""
    if isinstance(record, ValueError):
        raise Unreadable("invalid", str(record))
    try:
        pattern = features.worked_out(features.brought(record))
    except ValueError as error:
        raise Unreadable("invalid", str(error)) from None
    found = {key: value for key, value in record.items() if not (features.order and isinstance(value, list))}
    if any(pattern.values["symbol"]) or not pattern.symbols:
        found["symbols"] = pattern.values["symbol"]
    if features.symbol != "symbol":
        found["symbol"] = pattern.symbols
    return found | _columns(features, pattern)


def _columns(features: Features, pattern: Pattern) -> dict[str, object]:
    names = [*features.inputs, *features.lexical, *(step.name for step in (*features.first, *features.steps))]
    times = {features.order, *(name for owner in features.grammar.terminals for name in features.times.get(owner, ()))}
    return {
        name: list(map(iso_text, pattern.values[name])) if name in times else pattern.values[name]
        for name in names
        if name.isidentifier() and name != "symbol"
    }
