__version__ = "0.2.0"

RUNTIME_BEGINS = "# === The runtime."
RUNTIME_ENDS = "# === The model, made once at import, and the names that this module exports."
"""In a standalone module, these lines stand around its copy of the runtime."""
