"""A module's three ways in give the same answers, whatever a record holds."""

import copy
import math

import numpy as np
import pandas
import pytest

import attrigram
from tests.terminal import CHROMOSOME

ENGINES = ["finite", "dfa", "lr", "forest"]
SYMBOLS = "dbabcbabdaca"


def lengths(value, symbols=SYMBOLS):
    return [value if symbol == "b" else None for symbol in symbols]


@pytest.fixture(params=ENGINES)
def module(request):
    return attrigram.loads(CHROMOSOME.read_text(), engine=request.param)


def arrays(module, records):
    codes = np.array([module.SYMBOLS.index(symbol) for record in records for symbol in record["symbols"]])
    offsets = np.cumsum([0, *(len(record["symbols"]) for record in records)])
    return codes, offsets, np.array([value for record in records for value in record["length"]], float)


def test_the_papers_example(module):
    result = module.recognize("dbabcbabdbabcbab", length=[None, 5.5] * 4 + [None, 0.4] * 4)
    densities = [math.exp(log) for log in result.log_likelihood.values()]
    assert densities == pytest.approx([2.760132e-29, 7.997355e-17, 0.2 * 2.048757e-2], rel=1e-6)
    assert (result.label, result.attributes) == ("acrocentric", {"left": 5.5, "right": 0.4, "shape": 1})


@pytest.mark.parametrize(
    "record",
    [
        {"symbols": list(SYMBOLS), "length": lengths(4)},
        {"symbols": " ".join(SYMBOLS), "length": tuple(lengths(4.0))},
        {"symbols": f" {SYMBOLS[0]}\t{' '.join(SYMBOLS[1:])}", "length": np.array(lengths(4), float)},
        {"symbols": np.array(list(SYMBOLS)), "length": lengths(np.float32(4)), "unknown": object()},
        {"symbols": SYMBOLS, "length": [value or "none" for value in lengths(4)]},
    ],
)
def test_spellings_of_one_record(module, record):
    expected = module.recognize(SYMBOLS, length=lengths(4.0))
    assert module.recognize(**record) == module.recognize_batch([record] * 150)[0] == expected


@pytest.mark.parametrize(
    "record, message",
    [
        ({"length": lengths(4)}, "`symbols` is missing"),
        ({"symbols": 7}, "`symbols` must be a list"),
        ({"symbols": [1.5]}, "token 1: a symbol is text or an integer"),
        ({"symbols": [["d"]]}, "token 1: a symbol is text or an integer"),
        ({"symbols": SYMBOLS}, "token 2: `length` is missing"),
        ({"symbols": SYMBOLS, "length": 4}, "`length` must be a list"),
        ({"symbols": SYMBOLS, "length": "4" * 12}, "`length` must be a list"),
        ({"symbols": SYMBOLS, "length": [4] * 11}, "`length` has 11 values for 12 tokens"),
        ({"symbols": SYMBOLS, "length": lengths("4")}, "token 2: `length` must be a finite number"),
        ({"symbols": SYMBOLS, "length": lengths(math.inf)}, "token 2: `length` must be a finite number"),
        ({"symbols": SYMBOLS, "length": lengths(10**400)}, "token 2: `length` must be a finite number"),
        ({"symbols": SYMBOLS, "length": lengths([4])}, "token 2: `length` must be a finite number"),
        ({"symbols": SYMBOLS, "length": lengths(math.nan)}, "token 2: `length` is missing"),
    ],
)
def test_a_malformed_record_costs_only_itself(module, record, message):
    with pytest.raises(ValueError, match=message):
        module.recognize(**record)
    good = {"symbols": SYMBOLS, "length": lengths(4.5)}
    batch = module.recognize_batch([good] * 60 + [record, "no record"] + [good] * 60)
    assert batch.label_index.tolist() == [2] * 60 + [-1, -1] + [2] * 60
    assert batch[60].status == batch[61].status == "invalid" and message in batch[60].message
    assert not batch.posterior[60].any() and batch[-1].id == "122"


def test_arrays(module):
    records = [{"symbols": s, "length": lengths(3.0, s)} for s in (SYMBOLS, "", "dacadaca", "dbabcbab" * 2)] * 40
    codes, offsets, column = arrays(module, records)
    codes[0], codes[offsets[4]], column[offsets[8] + 1] = -1, 99, math.nan
    batch = module.recognize_arrays(codes, offsets, length=column)
    assert [batch[i].status for i in (0, 4, 8)] == ["no_parse", "invalid", "invalid"]
    assert list(batch)[9:] == list(module.recognize_batch(records))[9:]
    assert batch.label_index.tolist() == [-1 if r.label is None else module.CLASSES.index(r.label) for r in batch]
    part = module.recognize_arrays(codes.astype(np.int8), offsets[11:], length=column)
    np.testing.assert_array_equal(part.log_likelihood, batch.log_likelihood[11:])


def test_malformed_arrays(module):
    codes, offsets, column = arrays(module, [{"symbols": SYMBOLS, "length": lengths(4)}])
    good = {"codes": codes, "offsets": offsets, "length": column}
    wrong = {"codes": [codes[1:], codes * 1.0, None], "offsets": [offsets[::-1], [], 3], "length": [column[1:], "4"]}
    for call in (good | {name: value} for name, values in wrong.items() for value in values):
        with pytest.raises(ValueError, match="must be"):
            module.recognize_arrays(call["codes"], call["offsets"], length=call["length"])


def test_empty_batches(module):
    for batch in module.recognize_batch([]), module.recognize_arrays([], [0], length=[]):
        assert len(batch) == 0 and batch.posterior.shape == batch.log_likelihood.shape == (0, 3)


def test_results_do_not_change_with_the_callers_buffers(module):
    record = {"symbols": list(SYMBOLS), "length": lengths(4.0)}
    expected = module.recognize(**copy.deepcopy(record)).tree
    codes, offsets, column = arrays(module, [record] * 150)
    results = [module.recognize(**record)]
    batches = [module.recognize_batch([record] * 150), module.recognize_arrays(codes, offsets, length=column)]
    record["length"][1], record["symbols"][0], codes[:], column[:] = 9.0, "a", 0, 9
    assert all(result.tree == expected for result in results + [batch[0] for batch in batches])


def test_a_table_of_list_columns(module):
    records = [{"id": i, "symbols": SYMBOLS, "length": lengths(4 + i / 100)} for i in range(150)]
    assert list(module.recognize_batch(pandas.DataFrame(records))) == list(module.recognize_batch(records))


def test_grammars_that_split_a_string_differently():
    module = attrigram.loads(
        "grammar letters\nterminal a(v)\nrule S -> a+\ngrammar words\nterminal aa(v)\nrule S -> aa"
    )
    records = [{"symbols": "aa", "v": [1, 2]}, {"symbols": "aa", "v": [1]}, {"symbols": "aa", "v": [1, 2, 3]}]
    for batch in module.recognize_batch(records), module.recognize_batch(records * 50):
        assert [result.label or result.status for result in batch[:3]] == ["letters", "words", "invalid"]


def test_integers_are_symbols_but_truth_values_are_not():
    module = attrigram.loads('grammar g\nrule S -> "1"+')
    assert module.recognize_batch([{"symbols": [1]}, {"symbols": [True]}] * 75).label_index.tolist() == [0, -1] * 75
