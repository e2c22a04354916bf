"""The ATIS grammar and its test sentences, from `large_grammars` in nltk_data. They are not part of this project."""

from .parse_counts import compare


def run(options):
    text = (options.atis / "atis.cfg").read_text(encoding="latin-1")
    lines = (options.atis / "atis_sentences.txt").read_text(encoding="latin-1").splitlines()
    cases = [line.split(":", 1) for line in lines if line.strip() and not line.startswith("#")]
    sentences = [sentence.split() for _, sentence in cases]
    return compare("ATIS", text, sentences, rounds=2, published=[int(count) for count, _ in cases])
