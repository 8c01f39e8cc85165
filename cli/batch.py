"""`mlmc batch`: find the pairs in an archive of reviews."""

import time
from typing import Annotated

import typer

from mlmc.cli import options
from mlmc.cli.opening import prepare_backend
from mlmc.console import log, log_notices
from mlmc.errors import MlmcError
from mlmc.runtime.jobs.process import ONE_THREAD, environment
from mlmc.runtime.jobs.shard import Shard
from mlmc.runtime.options import BackendName, RunOptions


def batch(
    inputs: options.InputsArgument,
    out: Annotated[
        str,
        typer.Option(
            metavar="FILE", help="The .parquet, .csv or .jsonl file to write; with --ray, a folder."
        ),
    ],
    model: options.ModelOption = None,
    backend: options.BackendOption = BackendName.auto,
    device: options.DeviceOption = None,
    threshold: options.ThresholdOption = None,
    presplit: options.PresplitOption = False,
    id_column: options.IdColumnOption = None,
    review_columns: options.ReviewColumnsOption = None,
    rebuttal_columns: options.RebuttalColumnsOption = None,
    keep: options.KeepOption = None,
    forums: Annotated[
        list[str] | None,
        typer.Option("--forum", metavar="ID", help="Do this paper's reviews. Can be repeated."),
    ] = None,
    ids: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="ID", help="Do this review. Can be repeated."),
    ] = None,
    verbose: options.VerboseOption = False,
    strict: options.StrictOption = False,
    overwrite: options.OverwriteOption = False,
    workers: options.WorkersOption = None,
    shard: options.ShardOption = "1/1",
    ray: options.RayOption = None,
) -> None:
    """Find each review's points and their answers. Run it again to resume a stopped job."""
    started = time.monotonic()
    path = options.job_out(out, ray)
    part = Shard.parse(shard)
    with environment(ONE_THREAD):
        from mlmc.model.findings import STATUSES
        from mlmc.readers.archive import open_archive
        from mlmc.readers.paths import check_output
        from mlmc.readers.record import ReadOptions
        from mlmc.runtime.batch import JobOptions, run_batch
        from mlmc.runtime.jobs.summary import summary

        check_output(inputs, path, exports=True)
        reading = ReadOptions.of(id_column, review_columns, rebuttal_columns, keep, presplit)
        archive = open_archive(inputs, reading)
        log_notices(archive.notices)
        if archive.shape.threaded:
            log.info(str(archive.counts))
        running = RunOptions(model, backend.value, device, threshold=threshold)
        # A cluster's GPUs are not this machine's, so there each actor prepares its own.
        if ray in (None, "local"):
            prepare_backend(running)
        job = JobOptions(
            out=path,
            overwrite=overwrite,
            shard=part,
            workers=workers,
            ray=ray,
            forums=forums or (),
            ids=ids or (),
            prepare=prepare_backend,
        )
        outcome = run_batch(archive, running, job)
    found = summary(outcome, path, time.monotonic() - started, "review", STATUSES)
    log.info("\n".join([found, *archive.left_out.lines()]))
    if strict and outcome.counts["error"]:
        raise MlmcError(f"{out} has error rows, and --strict is on.")
