"""Random grammars, a brute-force reference that shares no code with the compiler, and a suite that compares them."""
