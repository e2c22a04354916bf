"""The model lowered to plain productions, and the analyses that need them."""
