"""`mlmc essays`: train, evaluate and batch."""

import json
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mlmc.cli import options
from mlmc.console import log, log_notices
from mlmc.errors import InputError, MlmcError, require_extra
from mlmc.runtime.jobs.process import ONE_THREAD, environment
from mlmc.runtime.jobs.shard import Shard
from mlmc.runtime.options import RunOptions

essays = typer.Typer(
    help="Find claims, premises and the links among them in essays.", no_args_is_help=True
)

_MODEL = typer.Option(metavar="DIR", help="What `mlmc essays train` wrote.")


@essays.command()
def train(
    train_file: Annotated[
        Path, typer.Option("--train", metavar="FILE", help="Essays or paragraphs: .dat or .abs.")
    ],
    dev: Annotated[Path, typer.Option(metavar="FILE", help="The file that chooses the epoch.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model's folder.")],
    system: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="joint (the default), blcc, mtl, parser or transition."),
    ] = None,
    search: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Train N networks with random settings, to vote."),
    ] = None,
    config: options.ConfigOption = None,
    assignments: options.AssignmentsOption = None,
    device: Annotated[str, typer.Option(metavar="D", help="cpu, cuda or cuda:N.")] = "cpu",
    overwrite: options.OverwriteOption = False,
) -> None:
    """Train a model and export it. Run the same command again to resume."""
    from mlmc.essays.config import drawn_configs, make_config
    from mlmc.settings import read_settings

    settings = read_settings(config, assignments or []) | ({"system": system} if system else {})
    checked = make_config(settings)
    require_extra("train", "Training", "torch", "transformers", "torchcrf", "onnx", "onnxscript")
    from mlmc.essays.training import run

    configs = drawn_configs(checked, search, fixed=settings) if search else [checked]
    run.train(configs, train_file, dev, out, device, overwrite)
    log.info(f"The model is in {out}. Next: mlmc essays evaluate FILE --model {out}")


@essays.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="Labelled essays or paragraphs: .dat or .abs.")],
    model: Annotated[Path | None, _MODEL] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Labels for the same text: .dat or .abs.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a model or a file of predictions, by Eger et al.'s measures."""
    if (model is None) == (predictions is None):
        raise InputError("Give --model DIR or --predictions FILE, and only one of them.")
    from mlmc.essays.conll import read_corpus, refuse_other_text
    from mlmc.essays.scoring import as_text, scorecard

    gold = read_corpus(file)
    if predictions is not None:
        predicted = read_corpus(predictions, predicted=True)
        refuse_other_text(gold, predicted)
        found, repairs = [each.components for each in predicted.documents], predicted.repairs
    elif model is not None:
        from mlmc.essays.pipeline import EssayPipeline

        results = EssayPipeline.open(model).mine_corpus(gold)
        found = [each.components for each in results]
        repairs = sum((each.counts for each in results), Counter())
    card = scorecard(gold.documents, found, repairs)
    print(json.dumps(card, indent=1) if as_json else as_text(card))


@essays.command()
def batch(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Tables of essays: files, folders or globs."),
    ],
    model: Annotated[Path, _MODEL],
    out: Annotated[
        str, typer.Option(metavar="FILE", help="The Parquet file to write; with --ray, a folder.")
    ],
    backend: Annotated[str, typer.Option(metavar="NAME", help="One of auto, cpu, cuda.")] = "auto",
    device: options.DeviceOption = None,
    text_column: Annotated[
        str | None, typer.Option(metavar="C", help="The column of essays. Default: text.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="C", help="The column of essay ids.")
    ] = None,
    keep: options.KeepOption = None,
    strict: options.StrictOption = False,
    overwrite: options.OverwriteOption = False,
    workers: options.WorkersOption = None,
    shard: options.ShardOption = "1/1",
    ray: options.RayOption = None,
) -> None:
    """Find each essay's components and links. Run it again to resume a stopped job."""
    started, path = time.monotonic(), options.job_out(out, ray)
    part, running = Shard.parse(shard), RunOptions(model, backend, device)
    with environment(ONE_THREAD):
        from mlmc.essays.job import STATUSES, run_essays
        from mlmc.essays.opening import check_options
        from mlmc.essays.reading import open_essays
        from mlmc.readers.paths import check_output
        from mlmc.runtime.jobs.summary import summary

        check_options(running)
        check_output(inputs, path)
        table = open_essays(inputs, text_column, id_column, keep or ())
        log_notices(table.notices)
        outcome = run_essays(
            table, running, path, shard=part, overwrite=overwrite, workers=workers, ray=ray
        )
    log.info(summary(outcome, path, time.monotonic() - started, "essay", STATUSES))
    if strict and outcome.counts["error"]:
        raise MlmcError(f"{out} has error rows, and --strict is on.")
