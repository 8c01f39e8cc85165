"""`mlmc doctor`"""

import typer

from mlmc.cli.options import DeviceOption, ModelOption
from mlmc.errors import InputError
from mlmc.runtime.options import BackendName


def doctor(model: ModelOption = None, device: DeviceOption = None) -> None:
    """Show the versions, which back ends work here, and what the others need."""
    from mlmc.runtime.backends import diagnosis

    if model is not None and str(model) != "default" and not model.is_dir():
        raise InputError(f"There is no folder {model}. Give --model a bundle or a checkpoint.")
    print("Packages")
    for package, version in diagnosis.versions():
        print(f"  {package:<19}{version}")
    if clash := diagnosis.clash():
        print(f"  {clash}")
    print("GPUs", *diagnosis.gpus(), sep="\n  ")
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
