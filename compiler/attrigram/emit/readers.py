"""What a recursive descent and a table's loop share. Each is a reader: it scores one pattern, in plain Python."""

import ast
from collections.abc import Callable

from attrigram.emit.context import Context
from attrigram.emit.formulas import Formula, Formulas
from attrigram.emit.layout import indent, quote, tuple_of
from attrigram.emit.statements import Statements, densities_of, missing, point, with_densities
from attrigram.emit.tables import default_value
from attrigram.model.expressions import Expr
from attrigram.model.grammar import ROOT, Alternative, Attribute, Site

READER = "read_tokens"
NO_PARSE = "raise LookupError"
_LEGEND = "`total` packs the log probabilities of all classes; `checksum` is finite if each number that was read is."


def inherits(context: Context) -> bool:
    """Whether an inherited attribute is read. Unless the engine can set it first, the rules run after the parse."""
    rules = context.grammar.rules
    live = [(rules[s].attributes, name) for s, name in context.inlined.attributes if s in rules]
    return any(name in attributes and attributes[name].inherited for attributes, name in live)


def inherits_from_the_left(context: Context) -> bool:
    """Whether each child inherits only what is known before it: from the parent, and from earlier children."""
    grammar = context.grammar
    for alternative in grammar.alternatives:
        own = grammar.rules[alternative.rule].attributes
        places = {item.name: i for i, item in enumerate(alternative.items)}
        for target, expr in alternative.equations.items():
            place = places.get(target.partition(".")[0]) if "." in target else None
            if place is None or (alternative.name, target) not in context.inlined.equations:
                continue
            for child, dot, _ in (key.partition(".") for key in expr.reads):
                if not (places[child] < place if dot else child in own and own[child].inherited):
                    return False
    return True


class Reader:
    def __init__(self, context: Context, formulas: Formulas) -> None:
        self.context = context
        self.grammar = context.grammar
        self.live = context.inlined
        self.names = context.names
        self.formulas = formulas
        self.inputs = {
            name: self.names(name, ("input", name)) for name in (*self.grammar.columns, *self.grammar.givens)
        }
        self.sites: dict[str, list[Site]] = {}
        for site in self.grammar.sites.values():
            self.sites.setdefault(site.owner, []).append(site)
        listed = [site for site in self.grammar.sites.values() if not site.condition or site.condition.defined]
        self.points = {site: self.names(f"all {site.name}", site) for site in listed if site.owner != ROOT}
        """The lists of points that are scored at the end."""
        self.givens = {name: self.names(f"given {name}", ("given", name)) for name in self.grammar.givens}
        self.used_givens: set[str] = set()

    def needed(self, alternative: Alternative) -> list[Formula]:
        formulas = self.formulas.get(alternative.name, ())
        return [formula for formula in formulas if (alternative.name, formula.sets[0]) in self.live.equations]

    def given(self, name: str) -> str:
        self.used_givens.add(name)
        return self.givens[name]

    def value(self, text: str, attribute: Attribute, defaults: bool = True) -> str:
        """Of an input. `+ 0.0` makes a float of an integer, and raises for what is missing."""
        value = f"{text} + 0.0" if attribute.type.kind == "number" else text
        if attribute.default and defaults:
            return f"{default_value(self.context, attribute)} if {text} is None else {value}"
        if attribute.may_be_missing or (not attribute.defined and value == text):
            return f"{missing(attribute)} if {text} is None else {value}"
        return value

    def statements(self, variable: Callable[[str], str]) -> Statements:
        def name(expr: Expr) -> str:
            return self.given(expr.value) if expr.op == "given" else variable(expr.value)

        return Statements(self.context, name)

    def call(self, formula: Formula, variable: Callable[[str], str]) -> str:
        arguments = [self.given(e.value) if e.op == "given" else variable(key) for key, e in formula.reads.items()]
        return f"{formula.name}({', '.join(arguments)})"

    def guard(self, formula: Formula, variable: Callable[[str], str]) -> list[str]:
        call = self.call(formula, variable)
        test = call if formula.equations[formula.sets[0]].defined else f"runtime.is_true({call})"
        return [f"if not {test}:", *indent([NO_PARSE])]

    def weighing(self, owner: str, variable: Callable[[str], str], inputs: dict[str, str]) -> list[str]:
        """The densities on a node. They score no defaults, so `inputs` has the code for what a record holds."""
        code = self.statements(variable)
        attributes = self.grammar.attributes_of(owner)
        for site in self.sites.get(owner, ()):
            values = [
                self.value(inputs[name], attributes[name], defaults=False)
                if name in inputs and attributes[name].default
                else variable(name)
                for name in site.attributes
            ]
            scored = point([(attributes[name], value) for name, value in zip(site.attributes, values)])
            code.weigh(site, scored, site.condition, self.points.get(site, ""))
        return code.lines

    def function(self, purpose: str, parameters: list[str], body: list[str], root: dict[str, str]) -> list[str]:
        """The reader around a body, which leaves each attribute of the root in a variable."""
        grammar = self.grammar
        at_root = self.weighing(ROOT, lambda key: root.get(key) or self.given(key), self._given_inputs())
        ending = [f"runtime.weigh_all(scores, {densities_of(site)}, {name})" for site, name in self.points.items()]
        ending += [*at_root, f"return total, checksum, {tuple_of(root.values())}"]
        setup = ["checksum = 0.0"]
        for name, attribute in grammar.givens.items():
            if name in self.used_givens:
                setup.append(f"{self.givens[name]} = {self.value(self.inputs[name], attribute)}")
            elif attribute.type.kind == "number" and not attribute.may_be_missing:
                setup.append(f"checksum += {self.inputs[name]} - {self.inputs[name]}")
        setup += [f"{name}: list[Any] = []" for name in self.points.values()]
        lines = [*setup, *body, *ending]
        loaded = loaded_names(lines) if self.inputs else set()
        inputs = [f"{variable} = values[{quote(name)}]" for name, variable in self.inputs.items() if variable in loaded]
        signature = ", ".join(["scores: list[float]", *parameters, "values: Any"])
        head = [f"# {purpose}", f"# {_LEGEND}", f"def {READER}({signature}) -> runtime.Outcome:"]
        return with_densities([*head, *indent([*inputs, *lines]), ""])

    def _given_inputs(self) -> dict[str, str]:
        return {name: self.inputs[name] for name in self.grammar.givens}


def loaded_names(lines: list[str]) -> set[str]:
    names = (node for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Load)}


def checked(text: str, attribute: Attribute) -> str:
    """A term of the checksum, which raises for a value that is missing or is no number."""
    return f"({text} or 0.0)" if attribute.may_be_missing else text
