"""Checks that the rates of an `errors` block leave something to keep, and that inserted tokens are scored."""

from attrigram.diagnostics import Report, listing
from attrigram.model.grammar import Channel, Grammar, Terminal
from attrigram_templates.runtime.core.channel import EditRates
from attrigram_templates.runtime.core.values import Matched


def rate_name(key: tuple[str, str | None, str | None]) -> str:
    """A rate's key in a module."""
    edit, terminal, symbol = key
    return " ".join(
        part for part in (edit, terminal, terminal and symbol is not None and "as" or None, symbol) if part is not None
    )


def matched(terminal: Terminal) -> Matched:
    if terminal.regex:
        return terminal.regex
    if terminal.excluded:
        return {"not": list(terminal.excluded)}
    return terminal.wildcard or list(terminal.symbols)


def check_channels(grammar: Grammar, report: Report) -> None:
    for class_ in grammar.classes:
        if channel := class_.statistics.channel:
            _check_rates(grammar, channel, report)
            sites = [d.site for d in class_.statistics.densities if d.site.owner in grammar.terminals]
            scored = list(dict.fromkeys(name for site in sites for name in site.attributes if name != "symbol"))
            if scored and channel.allows("insert") and not channel.densities:
                message = f"terminals score {listing(scored)}, but inserted tokens score nothing"
                fix = f"add a density for inserted tokens to `errors`, such as `{scored[0]} ~ normal(0, 10)`"
                report.error("unscored-insertion", message, channel.span, fix)


def _check_rates(grammar: Grammar, channel: Channel, report: Report) -> None:
    rates = {rate_name(key): rate.value for key, rate in channel.rates.items()}
    bound = EditRates(rates, {name: (matched(terminal), {}) for name, terminal in grammar.terminals.items()})
    if bound.close <= 0:
        message = f"the rates of insertion add up to {1 - bound.close:g}, so no gap ever closes"
        report.error("probability-sum", message, channel.span, "keep their sum below 1")
    for name, keep in bound.keep.items():
        if keep < -1e-12:
            message = f"`{grammar.terminals[name].spelling}` is deleted or substituted with probability {1 - keep:g}"
            report.error("probability-sum", message, channel.span, "keep the sum of its rates at most 1")
            return
