"""`attrigram diff`: what a change of grammar means."""
