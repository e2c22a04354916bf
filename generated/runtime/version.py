# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A model runs only on the runtime of the compiler that wrote it."""

VERSION = "0.2.0"


def require_version(version: str) -> None:
    if version != VERSION:
        cause = f"this model was compiled by attrigram {version}, but its runtime `{__package__}` is of {VERSION}"
        raise ImportError(f"{cause}: compile all the models that share that folder again, with one version")
