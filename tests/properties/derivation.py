"""One derivation: a parse tree laid over aligned tokens, with attributes that are evaluated when they are read."""

from functools import cached_property

from tests.properties.description import Terminal
from tests.properties.expressions import AttributeList, evaluate


class Leaf:
    def __init__(self, tokens, terminal, step):
        self.symbol, self.step = terminal, step
        self.token = {} if step.edit == "delete" else tokens[step.position % len(tokens)]
        self.span = step.position, step.position + 1

    def read(self, name):
        defaults = {attribute.name: attribute.default for attribute in self.symbol.attributes}
        if name not in (*defaults, "symbol"):
            return None
        return defaults.get(name) if self.token.get(name) is None else self.token[name]

    def supplied(self, name):
        """What a density may score."""
        return None if (name, self.step.edit) == ("symbol", "substitute") else self.token.get(name)


class Node:
    def __init__(self, tree, span, parent, item, names):
        self.symbol, self.choice, self.span = tree.symbol, tree.choice, span
        self.alternative = tree.symbol.alternatives[tree.choice]
        self.parent, self.item, self.names = parent, item, names
        self.parts = []  # for each item, the nodes of its elements
        self.values = {}

    def evaluate(self, text):
        children = {item.name: part for item, part in zip(self.alternative.items, self.parts)}
        for item, part in zip(self.alternative.items, self.parts):
            for inner in inner_names(item):
                children[inner] = [node for group in part for node in group.named(inner)]
        single = {item.name for item in self.alternative.items if not item.repeat}
        return evaluate(text, self.read, children, self.span, single)

    def named(self, name):
        """The nodes of a group's item."""
        return [node for item, part in zip(self.alternative.items, self.parts) if item.binding == name for node in part]

    def read(self, name):
        if name not in self.values:
            self.values[name] = self._compute(name)
        return self.values[name]

    def _compute(self, name):
        if self.symbol.name is None:
            owners = [part[0] for item, part in zip(self.alternative.items, self.parts) if gives(item, name)]
            return owners[0].read(name) if owners else None
        assignments = self.alternative.assignments
        if text := assignments.get(name) or assignments.get(f"let {name}"):
            value = self.evaluate(text)
            return AttributeList(value) if name == "seen" and value is not None else value
        declared = {attribute.name: attribute for attribute in self.symbol.attributes}
        if name not in declared:
            return self.names[name]
        if declared[name].inherited:
            is_copied = any(each.name == name for each in self.parent.symbol.attributes)
            text = self.parent.alternative.assignments.get(f"{self.item.name}.{name}", name if is_copied else None)
            return self.parent.evaluate(text) if text else declared[name].default
        sources = copy_sources(self.alternative, name)
        return self.parts[sources[0]][0].read(name) if len(sources) == 1 else declared[name].default


def inner_names(item):
    """The names that are bound inside a group."""
    alternatives = item.symbol.alternatives if item.symbol.name is None else []
    return list(dict.fromkeys(inner.binding for each in alternatives for inner in each.items if inner.binding))


def gives(item, name):
    """Whether an item of a group gives the group's element this attribute."""
    return not item.repeat and (name == "symbol" or any(each.name == name for each in item.symbol.attributes))


def copy_sources(alternative, name):
    """The indexes of the plain children that synthesize this attribute."""
    return [
        index
        for index, item in enumerate(alternative.items)
        if not item.repeat and any(each.name == name and not each.inherited for each in item.symbol.attributes)
    ]


def attributes(node):
    return {attribute.name: node.read(attribute.name) for attribute in node.symbol.attributes}


def outline(node):
    """The node as a result shows it, in a list, because a group's children are spliced into its parent."""
    parts = node.parts if isinstance(node, Node) else []
    children = [shown for part in parts for child in part for shown in outline(child)]
    if node.symbol.name is None:
        return children
    return [{"name": node.symbol.name, "span": node.span, "attributes": attributes(node), "children": children}]


class Derivation:
    def __init__(self, tree, steps, rotation, leaf, tokens, names):
        """`names` holds the constants, functions and givens. Spans are right only where there are no edits."""
        self.tree, self.steps, self._tokens, self._names = tree, steps, tokens, names
        self._slots = [step for step in steps if step.edit != "insert"]
        self.nodes, self.leaves = [], []
        self._rotation, self._leaf = rotation, leaf
        self.root = self._place(tree, None, None)
        self.inserted = [self._token(step) for step in steps if step.edit == "insert"]

    def _token(self, step):
        return self._tokens[step.position % len(self._tokens)] if self._tokens else {}

    def _place(self, tree, parent, item):
        if isinstance(tree.symbol, Terminal):
            self.leaves.append(self._leaf(tree.symbol, self._slots[len(self.leaves)]))
            return self.leaves[-1]
        first = self._rotation + len(self.leaves)
        node = Node(tree, (first, first + tree.width), parent, item, self._names)
        self.nodes.append(node)
        for child, part in zip(node.alternative.items, tree.parts):
            node.parts.append([self._place(element, node, child) for element in part])
        return node

    @cached_property
    def guards_hold(self):
        return all(node.evaluate(node.alternative.guard) for node in self.nodes if node.alternative.guard)

    @cached_property
    def edits(self):
        leaves, edits = iter(self.leaves), []
        for step in self.steps:
            expected = None if step.edit == "insert" else next(leaves).symbol.name
            found = None if step.edit == "delete" else self._token(step)["symbol"]
            if step.edit != "keep":
                edits.append({"edit": step.edit, "position": step.position, "found": found, "expected": expected})
        return edits
