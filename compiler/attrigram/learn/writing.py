"""Writes a fitted grammar as edits to the author's file, so that comments and layout stay."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from attrigram.diagnostics import Source, Span
from attrigram.emit.layout import quote
from attrigram.learn.numbers import Numbers
from attrigram.learn.rounding import share
from attrigram.learn.statements import Edit, baseline_text, choice_edits, choice_text, law_texts
from attrigram.learn.surprise import Baseline
from attrigram.model.free import has_free
from attrigram.syntax.reader import RESERVED
from attrigram.syntax.tree import Syntax, splice


def rewritten(sources: list[Source], edits: list[Edit]) -> str:
    texts = [splice(Span(s, 0, len(s.text)), [edit for edit in edits if edit[0].source is s]) for s in sources]
    return "\n".join(text if text.endswith("\n") else text + "\n" for text in texts)


class Writer:
    """For one grammar. `priors` has the text of each class's prior, or None where it stays as it is."""

    def __init__(self, numbers: Numbers, priors: Sequence[str | None], baselines: Sequence[Baseline]) -> None:
        self.grammar, self.edits = numbers.grammar, list[Edit]()
        self.everyone = range(len(self.grammar.classes))
        # By where a statement starts: each text that it stands for, the classes that use it, and whether it changed.
        self.texts: dict[int, list[tuple[str, Sequence[int], bool]]] = {}
        self.additions: list[list[str]] = [[] for _ in self.everyone]
        self._note_priors(priors)
        self._note_choices(numbers)
        for law in numbers.laws:
            is_changed = (
                law.general.is_free or law.power != 1 and not law.density.power or has_free(law.density.statement)
            )
            for text in law_texts(law):
                self._note(law.density.statement, text, law.classes, is_changed)
        for rates in numbers.rates:
            for key, statement in rates.channel.statements.items() if rates.channel else ():
                edits = [(statement[-1].span, _rate(float(rates.parameters[key].value)))] * (key in rates.free)
                self._note(statement, statement.spelled(edits), rates.classes, key in rates.free)
        for k, baseline in enumerate(baselines):
            own = self.grammar.classes[k].statistics.statements.get("surprise")
            self._note(own if own and self.grammar.is_per_class(own.span) else None, baseline_text(baseline), [k])

    def _note(self, statement: Syntax | None, text: str, classes: Sequence[int], is_changed: bool = True) -> None:
        if statement:
            self.texts.setdefault(statement.span.start, []).append((text, classes, is_changed))
        else:
            self.additions[classes[0]].append(text)

    def _note_priors(self, priors: Sequence[str | None]) -> None:
        for k, (class_, prior) in enumerate(zip(self.grammar.classes, priors)):
            statement = class_.statistics.statements.get("prior")
            if prior is not None:
                text = statement.spelled([(statement[0].span, prior)]) if statement else f"prior {prior}"
                self._note(statement, text, [k])

    def _note_choices(self, numbers: Numbers) -> None:
        for choice in numbers.choices:
            if choice.given and not choice.statement:
                self.edits += choice_edits(choice)
            else:
                self._note(choice.statement, choice_text(choice), choice.classes, choice.shares.parameter.is_free)
        # A `[?]` that every class overrides has nothing to learn from. Where there are two edits, the first counts.
        inline = [constant for rule in self.grammar.rules.values() for constant in rule.shares.values()]
        self.edits += [(constant.span, share(constant.value)) for constant in inline if constant.node.kind == "free"]

    def write(self) -> list[Edit]:
        blocks = [
            each for each in self.grammar.statements if each.kind in ("class_block", "shared_block", "errors_block")
        ]
        moved: list[list[str]] = [[] for _ in self.everyone]
        place = None
        for block in blocks:
            if block.kind == "class_block" and block[0].kind == "star":
                place = self._move(block, moved) or place
            else:
                self.edits += self._in_place(block, self.everyone)
        named = {block[0].span: block for block in blocks if block.kind == "class_block"}
        new = []
        for class_, added, own in zip(self.grammar.classes, self.additions, moved):
            lines = sorted(added + own, key=lambda line: (not line.startswith("prior "), line.startswith("surprise(")))
            if class_.span in named:
                self.edits += [_insertion(named[class_.span], lines)] if lines else []
            elif lines or class_.name != self.grammar.name or len(self.grammar.classes) > 1:
                new.append("\n".join([f"class {_class_name(class_.name)} {{", *(f"  {line}" for line in lines), "}"]))
        # New classes take the place of `class *`, unless that puts them ahead of the author's, which win ties.
        fits = bool(place) and place is [block for block in blocks if block.kind == "class_block"][-1]
        if place:
            text = "\n".join([*_comments(place), *(["\n\n".join(new)] if new and fits else [])])
            text += "\n" * bool(_comments(place) and not (new and fits) and self._rest_of_line(place.span) is None)
            self.edits.append((place.span, text) if text else (_with_line(place.span), ""))
        if new and not fits:
            self.edits.append(self._appended("\n\n".join(new)))
        return self.edits

    def _lines(self, statement: Syntax, classes: Sequence[int]) -> list[str] | None:
        """What a statement becomes for some classes, or None if it stays as it is."""
        if statement.kind == "errors_block":
            edits = list(self._in_place(statement, classes))
            return [splice(statement.span, edits)] if edits else None
        texts = self.texts.get(statement.span.start, [])
        if not has_free(statement) and not any(is_changed for _, _, is_changed in texts):
            return None
        return list(dict.fromkeys(text for text, users, _ in texts if any(k in classes for k in users)))

    def _in_place(self, block: Syntax, classes: Sequence[int]) -> Iterator[Edit]:
        for statement in block[-1].parts:
            if (lines := self._lines(statement, classes)) is not None:
                yield (
                    (statement.span, f"\n{_indent(statement.span)}".join(lines))
                    if lines
                    else (_with_line(statement.span), "")
                )

    def _move(self, block: Syntax, moved: list[list[str]]) -> Syntax | None:
        """Takes what is fitted out of `class *`. Gives the block if nothing is left in it."""
        gone = [statement for statement in block[-1].parts if self._lines(statement, self.everyone) is not None]
        for statement in gone:
            for k, class_ in enumerate(self.grammar.classes):
                channel = class_.statistics.channel
                if statement.kind != "errors_block" or (channel and channel.span.start == statement.span.start):
                    moved[k] += self._lines(statement, [k]) or []
        if gone and len(gone) == len(block[-1].parts):
            return block
        self.edits += [(_with_line(statement.span), "") for statement in gone]
        return None

    def _appended(self, text: str) -> Edit:
        """After the grammar's last statement, and after any comment on its line."""
        last = self.grammar.statements[-1].span
        end = self._rest_of_line(last) or last.end
        return Span(last.source, end, end), f"\n\n{text}"

    @staticmethod
    def _rest_of_line(span: Span) -> int | None:
        """Where the line ends, if no other statement is on it."""
        rest = re.compile(r"[ \t;]*(#.*)?$", re.MULTILINE).match(span.source.text, span.end)
        return rest.end() if rest else None


def _rate(value: float) -> str:
    return share(value * (value > 1e-8))


def _class_name(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*|0|[1-9][0-9]{0,8}", name) and name not in RESERVED
    return name if is_plain else quote(name)


def _indent(span: Span) -> str:
    before = span.source.text[span.start - span.column + 1 : span.start]
    return before if not before.strip() else "  "


def _with_line(span: Span) -> Span:
    """A statement with its `;`, and with its whole line if nothing else is on it."""
    text, start = span.source.text, span.start - span.column + 1
    end = span.end + len(re.compile(r"[ \t]*;?[ \t]*").match(text, span.end)[0])  # type: ignore[index]
    is_alone = not text[start : span.start].strip() and text[end : end + 1] == "\n"
    return Span(span.source, start, end + 1) if is_alone else replace(span, end=end)


def _comments(block: Syntax) -> list[str]:
    """Those between a block's statements."""
    return re.findall(r"#.*", splice(block.span, [(statement.span, "") for statement in block[-1].parts]))


def _insertion(block: Syntax, lines: list[str]) -> Edit:
    """Before the closing brace."""
    text, brace = block.span.source.text, block.span.end - 1
    indent = _indent(block[-1][0].span) if block[-1].parts else "  "
    start = len(text[:brace].rstrip(" \t"))
    is_alone = text[start - 1] == "\n"
    new = "".join(f"{indent}{line}\n" for line in lines)
    return Span(block.span.source, start, start if is_alone else brace), new if is_alone else f"\n{new}"
