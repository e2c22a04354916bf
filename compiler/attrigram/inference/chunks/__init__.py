"""A hierarchical string grammar: the words of unspaced sequences, then the phrases of these words, and so on."""
