"""`attrigram sample`."""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from attrigram.cli.common import ModelFile, Output, load_model, writing


def sample_command(
    model: ModelFile,
    count: Annotated[int, typer.Option("--count", "-n", min=0, help="How many records.")] = 10,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same records.")] = None,
    label: Annotated[str | None, typer.Option("--class", help="Only this class; by default each by its prior.")] = None,
    max_tokens: Annotated[int, typer.Option(min=1, help="A longer pattern is drawn again.")] = 10_000,
    output: Output = None,
) -> None:
    """Generate labelled records, as JSON Lines."""
    from attrigram.sampling.sampler import Sampler

    with writing(output, [model]) as file, redirect_stdout(sys.stderr):
        sampler = Sampler(load_model(model), seed, max_tokens)
        file.writelines(json.dumps(record) + "\n" for record in sampler.records(count, label))
    if sampler.too_long:
        message = f"{sampler.too_long:,} of the draws passed {max_tokens:,} tokens and were left out: see --max-tokens"
        print(f"warning: {message}", file=sys.stderr)
