"""The tables of each engine, and the choice among them."""
