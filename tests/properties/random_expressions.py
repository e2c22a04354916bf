"""Random expressions over given operands.

Thresholds have more digits than the data, and nothing divides by a difference, so that no result hangs on the
order in which an engine rounds. Most values stay positive and small, where the densities are not zero.
"""

PYTHON = "def blend(one, other):\n    return (2 * one + other) / 3"

NUMBERS = [
    "{a}",
    "{a}",
    "{a} + {b}",
    "({a} + {b}) / 2",
    "1.37 * {a} - {b} / 7",
    "{a} / (1 + abs({b}))",
    "0.3 * {a} * {b}",
    "sqrt(abs({a}) + 0.7)",
    "cos({a}) + 1.4",
    "abs(sin({a})) ** 2 + pi / 4",
    "hypot({a}, {b})",
    "atan2({a} + 0.113, {b} + 0.271)",
    "max({a}, {b})",
    "min({a}, 1.9)",
    "exp(-abs({a})) + 0.2",
    "{a} if {condition} else {b}",
]
UNDEFINED_NUMBERS = [
    "{a} / floor({b} + 0.0137)",
    "log({a} - 0.7371) + 2",
    "sqrt({a} - 0.7371)",
    "({a} - 0.7371) ** 0.5",
    "min(exp(241.37 * {a}), 2.5)",
    "min((abs({a}) + 0.0137) * 6e307, 2.5)",
    "max(1.1, log({a} - 0.7371))",
    "sqrt({a} - 1.5371) if {a} > 1.5371 else {b}",
    "{b} if log({a} - 0.7371) > 0.0137 else 0.6",
]
CONDITIONS = [
    "{a} > 0.6137",
    "{a} <= 3.7219",
    "0.3137 < {a} < 4.2719",
    "{a} > 1.2137 or {b} < 2.9719",
    "{a} >= 0.3137 and not {b} > 4.7219",
]
UNDEFINED_CONDITIONS = [
    "{a} < 1.5371 or sqrt({a} - 1.5371) < 1.4137",
    "not ({a} > 1.5371 and log({a} - 1.5371) > 0.5137)",
    "not 1.5371 < {a} < 4 * sqrt({a} - 1.5371)",
    "log({a} - 0.7371) < 1.2137 or {b} > 0.1137",
    "not sqrt({a} - 0.7371) > 1.7137",
]


def number(rng, switches, operands):
    if not operands:
        return str(round(rng.uniform(0.3, 3), 2))
    forms = NUMBERS + ["blend({a}, {b})"] * 3 * ("python" in switches)
    if "undefined" in switches and rng.random() < 0.35:
        forms = UNDEFINED_NUMBERS
    a, b = rng.choices(operands, k=2)
    return rng.choice(forms).format(a=a, b=b, condition=condition(rng, switches, operands))


def condition(rng, switches, operands):
    forms = UNDEFINED_CONDITIONS if "undefined" in switches and rng.random() < 0.5 else CONDITIONS
    a, b = rng.choices(operands, k=2)
    return rng.choice(forms).format(a=a, b=b)


def reading(rng, item, name):
    """An operand that reads a float attribute of a child, through a fold if the child repeats."""
    path = f"{item.name}.{name}"
    if not item.repeat:
        return path
    fold = rng.choice(["count", "sum", "mean", "std", "min", "max", "first", "last"])
    if fold == "count":
        return f"count({item.name})"
    call = f"{fold}({path})" if fold == "sum" or item.repeat == "+" else f"{fold}({path}, default=1.5)"
    return f"({call} + 0.25)" if fold == "std" else call  # a rounded 0 could fall either side of a support's edge


def vector(rng, switches, vectors, operands):
    if not vectors or rng.random() < 0.2:
        return f"[{number(rng, switches, operands)}, {number(rng, switches, operands)}]"
    a, b = rng.choices(vectors, k=2)
    return rng.choice([a, f"({a} + {b}) / 2", f"{a} * {b}", f"{a} - 0.37 * {b}"])


def identifier(rng, switches, values, sources, operands):
    """One of two values: a constant, a child's, the opposite of a child's, or chosen by a condition."""
    one, other = rng.sample(values, 2)
    forms = [one]
    for source in sources:
        forms += [source, f"{other} if {source} == {one} else {one}", f"{one} if {source} in [{one}] else {other}"]
    if operands and rng.random() < 0.3:
        forms.append(f"{one} if {condition(rng, switches, operands)} else {other}")
    return rng.choice(forms)
