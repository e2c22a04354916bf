"""Random probabilistic automata, synthetic strings from them, and a reader of inferred ones."""

import random
import re
import string

END = None


def random_automaton(seed, symbols, size=5):
    """For each state, {symbol: (target, probability)}. Every state is reachable, and can end or reach one that can."""
    rng = random.Random(seed)
    alphabet = string.ascii_letters[:symbols]
    while True:
        states = []
        for _ in range(size):
            own = rng.sample(alphabet, rng.randint(max(symbols // 2, 1), symbols))
            weights = [rng.uniform(1, 4) for _ in own]
            stop = rng.uniform(0.05, 0.3) * (rng.random() < 0.7)
            moves = {s: (rng.randrange(size), w / sum(weights) * (1 - stop)) for s, w in zip(own, weights)}
            states.append(moves | ({END: (END, stop)} if stop else {}))
        ends = all(END in reachable(states, state) for state in range(size))
        if ends and len(reachable(states, 0)) == size + 1 and is_minimal(states):
            return states


def reachable(states, start):
    found = [start]
    for state in found:
        found += {target for target, _ in states[state].values()} - set(found) if state is not END else []
    return found


def is_minimal(states):
    """Random probabilities differ, so only states with one move can be the same."""
    single = [next(iter(moves.items())) for moves in states if len(moves) == 1]
    return len(set(single)) == len(single)


def strings_of(states, count, seed):
    rng = random.Random(seed)
    choices = [(list(moves), [p for _, p in moves.values()]) for moves in states]
    strings = []
    for _ in range(count):
        state, symbols = 0, []
        while (symbol := rng.choices(*choices[state])[0]) is not END:
            symbols.append(symbol)
            state = states[state][symbol][0]
        strings.append(symbols)
    return strings


def read_automaton(text):
    states = {}
    for name, body in re.findall(r"^rule (\w+)\n((?:  -> .*\n)+)", text, re.MULTILINE):
        moves = re.findall(r'-> (?:"(\w+)" (\w+)|\(\)) +\[(.*)\]', body)
        states[name] = {symbol or END: (target or END, float(p)) for symbol, target, p in moves}
    return states


def difference(states, found):
    """The largest error in a probability, or None unless the states and the transitions are the same."""
    names, queue, worst = {0: "Start", END: END}, [0], 0
    for state in queue:
        moves = found[names[state]]
        if moves.keys() != states[state].keys():
            return None
        for symbol, (target, p) in states[state].items():
            queue += [target] * (target not in names)
            if names.setdefault(target, moves[symbol][0]) != moves[symbol][0]:
                return None
            worst = max(worst, abs(p - moves[symbol][1]))
    return worst if len(found) == len(states) == len(set(names.values())) - 1 else None
