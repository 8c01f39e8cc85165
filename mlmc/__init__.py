"""Finds which answer in an author rebuttal belongs to which point of a peer review.

The names in `__all__` and the command line are the public API. Everything else is internal.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = ["Check", "Extractor", "Finding", "Findings", "MlmcError"]

# Resolved on first use, so that `import mlmc` loads neither NumPy nor a back end.
_MODULES = {
    "Check": "mlmc.runtime.check_result",
    "Extractor": "mlmc.runtime.extractor",
    "Finding": "mlmc.model.findings",
    "Findings": "mlmc.runtime.result",
    "MlmcError": "mlmc.errors",
}


class _LinkedPackageFinder:
    """Finds the three subpackages that lie in the clone's root, with symlinks to them in `mlmc/`.

    Adding the root to `__path__` would be shorter, but would make `tests` a subpackage too.
    """

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("mlmc.cli", "mlmc.export", "mlmc.runtime"):
            return None
        return PathFinder.find_spec(name, [str(Path(__file__).parents[1])])


# Without symlinks, as on Windows, git writes each link as a text file that holds its target.
if Path(__file__).with_name("cli").is_file():
    sys.meta_path.insert(0, _LinkedPackageFinder)

if TYPE_CHECKING:
    from mlmc.errors import MlmcError
    from mlmc.model.findings import Finding
    from mlmc.runtime.check_result import Check
    from mlmc.runtime.extractor import Extractor
    from mlmc.runtime.result import Findings
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'mlmc' has no attribute '{name}'")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
