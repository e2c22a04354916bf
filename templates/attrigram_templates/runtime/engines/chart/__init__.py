"""Dense context-free grammars: the inside-outside algorithm on a CKY chart."""
