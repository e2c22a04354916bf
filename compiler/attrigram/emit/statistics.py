"""Each class's numbers, as the author wrote them."""

from attrigram.core.edits import rate_name
from attrigram.emit.context import Context
from attrigram.emit.layout import block, quote
from attrigram.model.grammar import Component, Statistics


def classes_code(context: Context) -> list[str]:
    """Statements that return the statistics by class. What all classes share stands once."""
    grammar = context.grammar
    general = _entries(context, grammar.general)
    lines = block("general: dict[str, Any] = {", _lines(general), "}") if general else []
    classes = []
    for class_ in grammar.classes:
        own = _entries(context, class_.statistics)
        entries = {key: ["None"] for key in general if key not in own}
        entries |= {key: value for key, value in own.items() if general.get(key) != value}
        classes += block(f"{quote(class_.name)}: {{", ["**general,"] * bool(general) + _lines(entries), "},")
    return lines + block("return {", classes, "}")


def _lines(entries: dict[str, list[str]]) -> list[str]:
    lines = []
    for key, value in entries.items():
        entry = [f"{quote(key)}: {value[0]}", *value[1:]]
        lines += [*entry[:-1], f"{entry[-1]},"]
    return lines


def _entries(context: Context, statistics: Statistics) -> dict[str, list[str]]:
    number, rules, sites = context.constant, context.grammar.rules, context.grammar.sites
    entries = {"prior": [number(statistics.prior)]} if statistics.prior else {}
    for rule, shares in statistics.shares.items():
        if rule in rules:
            entries[f"rule {rule}"] = ["{" + ", ".join(f"{quote(k)}: {number(p)}" for k, p in shares.items()) + "}"]
    entries |= {f"repeat {name}": [number(q)] for name, q in statistics.repeats.items()}
    for density in statistics.all_densities:
        if density.site.name in sites:
            parts = [_component(context, component) for component in density.components]
            mixture = block("[", [f"{part}," for part in parts], "]")
            entries[density.site.name] = mixture if len(parts) > 1 else [f"[{parts[0]}]"]
            context.flags |= {"_MIXTURES"} if len(parts) > 1 else set()
            if density.power:
                entries[f"{density.site.name} power"] = [number(density.power)]
                context.flags.add("_POWERS")
    if statistics.baseline and context.grammar.reads_surprise:
        entries["surprise()"] = block("{", [f"{quote(k)}: {number(v)}," for k, v in statistics.baseline.items()], "}")
    if channel := statistics.channel:
        rates = [f"{quote(rate_name(key))}: {number(rate)}" for key, rate in channel.rates.items()]
        entries["errors"] = ["{" + ", ".join(rates + [f'"limit": {channel.limit}'] * (channel.limit is not None)) + "}"]
    return entries


def family_of(component: Component, decide: str) -> str:
    """The runtime function of a component. The two common shapes of a normal have faster ones."""
    if component.family != "normal" or decide != "bayes":
        return component.family if decide == "bayes" else decide
    sizes = {name: len(p.value) if isinstance(p.value, list) else 0 for name, p in component.parameters.items()}
    sizes.pop("corr", None)
    return (
        "normal"
        if sizes == {"mean": 0, "sd": 0}
        else "normal_pair"
        if sizes == {"mean": 2, "sd": 2}
        else "normal_vector"
    )


def _component(context: Context, component: Component) -> str:
    family = family_of(component, context.decide)
    context.families.add(family)
    parameters = ", ".join(f"{quote(name)}: {context.constant(value)}" for name, value in component.parameters.items())
    return f"({context.constant(component.weight) if component.weight else 1}, {quote(family)}, {{{parameters}}})"
