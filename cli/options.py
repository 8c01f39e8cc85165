"""Options that several commands share, so that each is spelled and explained once."""

import math
import os
from pathlib import Path
from typing import Annotated

import typer

from mlmc.console import show_details
from mlmc.errors import InputError
from mlmc.runtime.options import BackendName


def _refuse_nan(value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise typer.BadParameter("expected a number from 0 to 1.")
    return value


def out_file(text: str) -> Path:
    """Takes --out as it was typed, because a `Path` forgets the slash that ends a folder's name."""
    if not text or text.endswith(("/", os.sep, f"{os.sep}.")):
        example = Path(text, "out.parquet")
        raise InputError(f"--out must name a file, but '{text}' is a folder. Try {example}.")
    return Path(text)


def job_out(text: str, ray: str | None) -> Path:
    """A job's --out, which with --ray may be a folder."""
    if ray is not None and not ray.strip():
        raise InputError("--ray is empty. Give local, or the HOST:PORT of a running cluster.")
    return Path(text) if ray and text else out_file(text)


ModelOption = Annotated[
    Path | None,
    typer.Option(
        "--model", metavar="DIR", help="A bundle or a checkpoint. Default: the built-in model."
    ),
]
BackendOption = Annotated[
    BackendName, typer.Option("--backend", metavar="NAME", help=f"One of {', '.join(BackendName)}.")
]
DeviceOption = Annotated[
    int | None, typer.Option("--device", metavar="N", min=0, help="Which GPU to use, from 0.")
]
ThresholdOption = Annotated[
    float | None,
    typer.Option(
        "--threshold",
        metavar="P",
        min=0.0,
        max=1.0,
        callback=_refuse_nan,
        help="The score that a pair needs. Default: the model's own.",
    ),
]

InputsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="INPUT...",
        show_default=False,
        help="Tables, notes, letters or RR files: files, folders, globs, or - for a pipe.",
    ),
]
ReviewFilesArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        show_default=False,
        help="The reviews: text, e-mail, Markdown, Word, PDF, LaTeX or JATS.",
    ),
]
IdColumnOption = Annotated[
    str | None, typer.Option("--id-column", metavar="C", help="The column of review ids.")
]
ReviewColumnsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--review-column", metavar="C", help="A column of review text. Repeat to join several."
    ),
]
RebuttalColumnsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--rebuttal-column", metavar="C", help="A column of rebuttal text. Repeat to join several."
    ),
]
KeepOption = Annotated[
    list[str] | None,
    typer.Option("--keep", metavar="C", help="Copy this column to the output. Can be repeated."),
]
PresplitOption = Annotated[
    bool, typer.Option("--presplit", help="Each cell is a list of sentences, to use as given.")
]
VerboseOption = Annotated[
    bool,
    typer.Option(
        "--verbose", callback=show_details, help="Name each note, field and file that is left out."
    ),
]
StrictOption = Annotated[bool, typer.Option("--strict", help="Exit with 1 if any row is an error.")]
WorkersOption = Annotated[
    int | None,
    typer.Option(
        "--workers", metavar="N", min=1, help="Cores to use. Default: all that the job may."
    ),
]
ShardOption = Annotated[
    str,
    typer.Option("--shard", metavar="K/N", help="Do only the Kth of N parts of the input, from 1."),
]
RayOption = Annotated[
    str | None, typer.Option("--ray", metavar="local|ADDRESS", help="Run on Ray Data.")
]
ConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Settings in TOML.")
]
AssignmentsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="One setting. Can be repeated."),
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace an existing output, and start afresh.")
]
