"""Checks the shape of the rules: their items, and that every symbol is defined, used and can finish."""

from collections import Counter
from itertools import chain

from attrigram import graphs
from attrigram.diagnostics import Fault, Report, listing, suggest
from attrigram.model.declarations import declare_attributes, duplicate, quoted_terminal
from attrigram.model.free import read_shares
from attrigram.model.grammar import Alternative, Grammar, Item, Rule
from attrigram.model.naming import Spellings, alternative_spellings, item_spellings, unique_names
from attrigram.model.repeats import with_bounds
from attrigram.model.scope import Scope
from attrigram.syntax.tree import Syntax


class RuleReader:
    def __init__(self, grammar: Grammar, scope: Scope, report: Report) -> None:
        self.grammar, self.scope, self.report = grammar, scope, report
        self.bodies: list[tuple[Alternative, Syntax]] = []
        """The alternatives whose items are all defined, with their syntax."""

    def read(self, statements: list[Syntax]) -> None:
        declared = []
        for statement in statements:
            with self.report:
                declared.append((self._declare(statement), statement.parts[3:]))
        for rule, nodes in declared:
            self._alternatives(rule, nodes)
        if declared:
            self._check_use()

    def _declare(self, statement: Syntax) -> Rule:
        name, spelling, attributes = statement.parts[:3]
        if earlier := self.grammar.rules.get(name.text):
            fix = "put all its alternatives under one `rule`, each after its own `->`"
            raise duplicate(f"the rule `{name.text}`", name.span, earlier.span, fix)
        if name.text in self.grammar.terminals:
            raise duplicate(f"the name `{name.text}`", name.span, self.grammar.terminals[name.text].span)
        rule = Rule(name.text, name.span, spelling.only and spelling[0].text or name.text)
        rule.attributes = declare_attributes(attributes.parts, "rule", self.scope, self.report)
        for attribute in () if self.grammar.rules else rule.attributes.values():
            if attribute.inherited:
                message = f"the start symbol has no parent to set `{attribute.name}`"
                self.report.error("bad-attribute", message, attribute.span, "use `given` for a value of the pattern")
            elif attribute.name in self.grammar.givens:
                with self.report:
                    raise duplicate(f"`{attribute.name}`", attribute.span, self.grammar.givens[attribute.name].span)
        self.grammar.rules[rule.name] = rule
        return rule

    def _alternatives(self, rule: Rule, nodes: list[Syntax]) -> None:
        shares: dict[str, Syntax] = {}
        faults = self.report.faults
        for node, (label, spellings) in zip(nodes, self._labels(nodes)):
            assignments = node[3].parts if node.kind == "alternative" else []  # a group's choice has no block
            text = node.one_line_with(assignments)
            alternative = Alternative(rule.name, label, [], node.span, text, spellings=spellings)
            alternative.heading = node[0].one_line if node[0].parts else "()"
            alternative.heading += "" if spellings else f" @{label}"
            rule.alternatives.append(alternative)
            if node[2].only:
                # The probability stands with the statistics, so that changing it changes one line.
                alternative.text = alternative.text.replace(f" {node[2].one_line}", "", 1)
                shares[label] = node[2][0]
            before = self.report.faults
            self._items(alternative, node[0].parts)
            if self.report.faults == before:
                self.bodies.append((alternative, node))
        if shares and self.report.faults == faults:
            with self.report:
                fix = "give every alternative a `[probability]`; one that is left out has probability 0"
                subject = f"the probabilities of {rule.name if rule.spelling else 'this group'}"
                rule.shares = read_shares(shares, self.scope, subject, rule.span, fix)
                self.grammar.general.shares[rule.name] = rule.shares

    def _items(self, alternative: Alternative, nodes: list[Syntax]) -> None:
        bindings: dict[str, Syntax] = {}
        for node, (name, spellings) in zip(nodes, _item_names(nodes)):
            with self.report:
                if len(node.parts) == 3 and bindings.setdefault(name, node) is not node:
                    raise duplicate(f"the binding `{name}`", node[0][0].span, bindings[name].span)
                symbol = self._symbol(node[-2], f"{alternative.name}.{name}")
                item = Item(name, symbol, node[-1].text, node.span, spellings=spellings)
                alternative.items.append(with_bounds(item, node[-1], self.scope))

    def _labels(self, nodes: list[Syntax]) -> list[tuple[str, Spellings]]:
        written: dict[str, Syntax] = {}
        for node in nodes:
            with self.report:
                label = node[1].only
                if label and written.setdefault(label.text, node) is not node:
                    raise duplicate(f"the label `@{label.text}`", node[1].span, written[label.text].span)
        found: dict[Syntax, tuple[str, Spellings]] = {node: (name, ()) for name, node in written.items()}
        unlabelled = {node: alternative_spellings(node) for node in nodes if node not in found}
        for node, name in zip(unlabelled, unique_names(list(unlabelled.values()), written)):
            found[node] = (name, unlabelled[node])
        return [found[node] for node in nodes]

    def _symbol(self, atom: Syntax, path: str) -> str:
        grammar = self.grammar
        if atom.kind == "string":
            return quoted_terminal(grammar, atom)
        if atom.kind == "group":
            grammar.rules[path] = Rule(path, atom.span, "")
            self._alternatives(grammar.rules[path], atom.parts)
            return path
        if atom.text in grammar.rules or atom.text in grammar.terminals:
            return atom.text
        if atom.text.partition("[")[0] in self.scope.damaged:
            raise Fault()
        known = filter(str.isidentifier, chain(sorted(self.scope.damaged), grammar.rules, grammar.terminals))
        fix = suggest(atom.text, known, f"declare it with `terminal {atom.text}` or `rule {atom.text} -> ...`")
        raise Fault("undefined-symbol", f"`{atom.text}` is neither a rule nor a terminal", atom.span, fix)

    def _check_use(self) -> None:
        grammar, rules = self.grammar, self.grammar.rules
        needs = [(a.rule, [i.symbol for i in a.items if i.repeat in ("", "+")]) for a in grammar.alternatives]
        productive = graphs.derivable(needs, grammar.terminals)
        blocked: dict[str, list[str]] = {name: [] for name in rules if name not in productive}
        for name, symbols in needs:
            if name in blocked:
                blocked[name] += [symbol for symbol in symbols if symbol in blocked]
        # A rule that only waits for another unproductive one is mended by mending that one.
        for component in graphs.components(blocked, blocked.__getitem__):
            if {symbol for name in component for symbol in blocked[name]} <= set(component):
                names = [name for name in component if rules[name].spelling]
                message = f"{listing(f'`{name}`' for name in names)} can never finish: every alternative recurses"
                fix = "add an alternative that ends the recursion"
                self.report.error("unproductive-symbol", message, rules[names[0]].span, fix)
        if self.scope.damaged or len(self.bodies) < len(needs):
            return
        used = graphs.reachable([grammar.start.name], grammar.children_of)
        for name, span in [(n, r.span) for n, r in rules.items()] + [(n, t.span) for n, t in grammar.terminals.items()]:
            if name not in used and name.isidentifier():
                message = f"`{name}` cannot be reached from the start symbol `{grammar.start.name}`"
                self.report.warn("unreachable-symbol", message, span, "use it in an alternative, or remove it")


def _item_names(nodes: list[Syntax]) -> list[tuple[str, Spellings]]:
    """What `Item.name` and `Item.spellings` say."""
    written = [node[0][0].text if len(node.parts) == 3 else _symbol_name(node) for node in nodes]
    uses = Counter(written)
    found: list[tuple[str, Spellings]] = []
    unnamed: dict[int, Spellings] = {}
    for index, (node, name) in enumerate(zip(nodes, written)):
        is_named = len(node.parts) == 3 or (name != "" and uses[name] == 1)
        found.append((name if is_named else str(index + 1), ()))
        if not is_named and (node[-1].text or node[-2].kind == "group"):
            unnamed[index] = item_spellings(node)
    if unnamed:
        taken = {*written, *map(_symbol_name, nodes)}
        for index, name in zip(unnamed, unique_names(list(unnamed.values()), taken)):
            found[index] = (name, unnamed[index])
    return found


def _symbol_name(item: Syntax) -> str:
    return item[-2].text if item[-2].kind == "name" else ""
