"""Writes results as JSON Lines, CSV or a table."""

import csv
import json
import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

_ROWS_TO_MEASURE = 200
_DEEPEST_INDENT = 40


def as_record(result: Any, count: bool, tree: bool) -> dict[str, Any]:
    record: dict[str, Any] = result.to_dict()
    if count:
        try:
            derivations = result.derivations
        except OverflowError as error:  # the scores stand: only the count is past its limit
            derivations, record["message"] = None, "; ".join(filter(None, [result.message, str(error)]))
        record["derivations"] = "infinite" if derivations == math.inf else derivations
    if tree:
        record["tree"] = result.tree
    return record


def _tree_json(root: Any) -> str:
    """By hand, since `json` recurses and a tree may be of any depth."""
    pieces, todo = [], [root]
    while todo:
        node = todo.pop()
        if node is None or isinstance(node, str):
            pieces.append(node or "null")
            continue
        head = json.dumps({"name": node.name, "span": node.span, "attributes": node.attributes})
        pieces.append(f'{head[:-1]}, "children": [')
        todo += ["]}", *[part for child in reversed(node.children) for part in (child, ", ")][:-1]]
    return "".join(pieces)


def write_jsonl(records: Iterable[dict[str, Any]], file: TextIO) -> None:
    for record in records:
        if "tree" in record:
            tree = _tree_json(record.pop("tree"))
            file.write(f'{json.dumps(record)[:-1]}, "tree": {tree}}}\n')
        else:
            file.write(json.dumps(record) + "\n")


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return json.dumps(value)
    # A spreadsheet would run text that begins like a formula.
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _place(record: dict[str, Any]) -> dict[str, Any]:
    """Of an occurrence that a scan found."""
    return dict(zip(("start", "end", "score"), (*record["span"], record["score"]))) if "span" in record else {}


def write_csv(records: Iterable[dict[str, Any]], file: TextIO, attributes: list[str]) -> None:
    writer = csv.writer(file)
    for number, record in enumerate(records):
        row = {key: record[key] for key in ("id", "status", "label")}
        if "position" in record:
            row |= {"object": record["object"]} | {
                key: (record["position"] or {}).get(key) for key in ("x", "y", "box")
            }
        row |= _place(record)
        for key in "posterior", "log_likelihood":
            row |= {f"{key}.{name}": value for name, value in record[key].items()}
        row |= {f"attributes.{name}": record["attributes"].get(name) for name in attributes}
        row |= {key: record[key] for key in ("edits", "exact", "derivations") if key in record}
        row |= {"tree": _tree_json(record["tree"])} if "tree" in record else {}
        row["message"] = record.get("message")
        writer.writerows([row] * (number == 0) + [map(_cell, row.values())])


def shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    text = "-" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _table_row(record: dict[str, Any], attributes: list[str]) -> list[tuple[str, str]]:
    best = max(record["posterior"].values())
    row = [(key, shown(record[key])) for key in ("id", "status", "label")]
    if "position" in record:
        row += [(key, shown((record["position"] or {}).get(key))) for key in ("x", "y")]
    row += [(key, shown(value)) for key, value in _place(record).items()]
    row.append(("posterior", f"{best:.4f}" if best else "-"))
    row += [(name, shown(record["attributes"].get(name))) for name in attributes]
    row += [("edits", str(len(record["edits"])))] if "edits" in record else []
    row += [(key, shown(record[key])) for key in ("exact", "derivations") if key in record]
    return [*row, ("", shown(record.get("message", "")))]


def _tree_lines(root: Any) -> Iterator[str]:
    todo = [(root, 1)]
    while todo:
        node, depth = todo.pop()
        margin = "  " * depth if depth <= _DEEPEST_INDENT else f"{'  ' * _DEEPEST_INDENT}({depth}) "
        values = "".join(f" {k}={shown(v)}" for k, v in node.attributes.items() if (k, v) != ("symbol", node.name))
        yield f"{margin}{shown(node.name)} [{node.span[0]}:{node.span[1]}]{values}\n"
        todo += [(child, depth + 1) for child in reversed(node.children)]


def write_table(records: Iterable[dict[str, Any]], file: TextIO, attributes: list[str]) -> None:
    """The first rows set the widths, so that a long input need not be held."""
    rows = ((_table_row(record, attributes), record.get("tree")) for record in records)
    first = list(islice(rows, _ROWS_TO_MEASURE))
    if not first:
        return
    header = [(title, title) for title, _ in first[0][0]]
    widths = [max(len(text) for _, text in column) for column in zip(header, *(row for row, _ in first))]
    for row, tree in chain([(header, None)], first, rows):
        file.write("  ".join(text.ljust(width) for (_, text), width in zip(row, widths)).rstrip() + "\n")
        file.writelines(_tree_lines(tree) if tree else ())
