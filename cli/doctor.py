"""`mlmc doctor`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mlmc.cli.options import DeviceOption, ModelOption, WorkersOption
from mlmc.errors import InputError
from mlmc.runtime.cores import usable_cores
from mlmc.runtime.options import BackendName, Workload

if TYPE_CHECKING:
    from mlmc.runtime.comparison import Trial

_COLUMNS = (
    *("Back end", "Reviews", "Whole job", "Start", "Reviews a second", "Mean table batch"),
    *("Same findings as cpu", "Largest score difference"),
)


def doctor(
    model: ModelOption = None,
    device: DeviceOption = None,
    benchmark: Annotated[
        bool,
        typer.Option(
            "--benchmark", help="Time a job on each back end, and remember the fastest for auto."
        ),
    ] = False,
    workers: WorkersOption = None,
    reviews: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="The size of the benchmark's job. Default: by the workers."
        ),
    ] = None,
) -> None:
    """Show the versions, which back ends work here, and what the others need."""
    from mlmc.runtime.backends import diagnosis

    if model is not None and str(model) != "default" and not model.is_dir():
        raise InputError(f"There is no folder {model}. Give --model a bundle or a checkpoint.")
    if not benchmark and (workers or reviews):
        raise InputError("--workers and --reviews are for the benchmark. Add --benchmark.")
    print("Packages")
    for package, version in diagnosis.versions():
        print(f"  {package:<19}{version}")
    if clash := diagnosis.clash():
        print(f"  {clash}")
    print("CPU", diagnosis.cpu(), sep="\n  ")
    print("GPUs", *diagnosis.gpus(), sep="\n  ", flush=True)
    if benchmark:
        _compare(model, device, workers or usable_cores(), reviews)
    else:
        _open_each(model, device)


def _open_each(model: Path | None, device: int | None) -> None:
    from mlmc.runtime.backends import diagnosis

    print("Back ends")
    ready = set()
    for name in (each for each in BackendName if each is not BackendName.auto):
        fault = diagnosis.backend_fault(name.value, model, device)
        print(f"  {name:<10}{f'not ready. {fault}' if fault else 'ready'}", flush=True)
        if not fault:
            ready.add(name)
    if BackendName.cpu in ready:
        print(f"  {BackendName.auto:<10}{diagnosis.auto_choice(model, device, ready)}")
    if not ready:
        raise typer.Exit(1)


def _compare(model: Path | None, device: int | None, workers: int, reviews: int | None) -> None:
    from mlmc.runtime.backends.speeds import break_even, faster_than_cpu
    from mlmc.runtime.comparison import Comparison

    comparison = Comparison(model, device, workers, reviews)
    print(f"\nmlmc batch --workers {comparison.workers} on invented reviews, with", end=" ")
    print(f"{model or 'the built-in model'}\n")
    print("|", " | ".join(_COLUMNS), "|\n|---|" + "--:|" * (len(_COLUMNS) - 1), flush=True)
    trials = []
    for trial in comparison.trials():
        trials.append(trial)
        if cells := _cells(trial):
            print("|", " | ".join(cells), "|", flush=True)
    print()
    for trial in trials:
        if trial.fault:
            print(f"{_label(trial)} did not run. {trial.fault}")
        elif trial.agreement and not trial.agreement.is_enough:
            print(f"{_label(trial)} disagrees with cpu, so auto leaves it out. Please report this.")
    speeds = comparison.remember(trials)
    if faster := faster_than_cpu(speeds, Workload()):
        count = break_even(speeds, faster[0])
        size = f"{count:,} review{'s' * (count != 1)}"
        print(f"auto now takes {faster[0]} for jobs from about {size}, and otherwise cpu.")
    elif len(speeds) > 1:
        print("auto now takes cpu, as no GPU back end was clearly faster.")
    else:
        print("auto takes cpu, as neither cuda nor tensorrt can be used.")


def _label(trial: "Trial") -> str:
    if trial.backend is BackendName.cpu:
        return trial.backend
    return f"{trial.backend} on {'the CPU' if trial.device is None else f'GPU {trial.device}'}"


def _cells(trial: "Trial") -> list[str]:
    if (timing := trial.timing) is None:
        return []
    agreement = trial.agreement
    return [
        _label(trial),
        f"{timing.reviews:,}",
        f"{timing.seconds:.1f} s",
        f"{timing.speed.start:.1f} s",
        f"{timing.speed.rate:,.1f}",
        f"{timing.mean_batch:.1f}" if timing.mean_batch else "",
        f"{agreement.share:.2%}" if agreement else "",
        f"{agreement.score_difference:.1e}" if agreement else "",
    ]
