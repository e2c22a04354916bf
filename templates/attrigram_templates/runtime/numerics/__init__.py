"""Arrays, graphs and sums that know nothing of grammars."""
