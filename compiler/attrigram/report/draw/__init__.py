"""`draw`: a model's rules, automaton and densities as pictures."""
