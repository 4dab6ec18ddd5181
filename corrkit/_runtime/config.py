"""Process-wide settings, and the memory budget that they set."""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

from corrkit._runtime.messages import byte_size
from corrkit._runtime.options import check_count, check_flag

_UNITS = {"B": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12}
_UNITS |= {"KIB": 2**10, "MIB": 2**20, "GIB": 2**30, "TIB": 2**40}


@dataclass(frozen=True)
class Settings:
    """What `config` has set."""

    n_jobs: int
    memory: int
    progress: bool
    #: An array API namespace to screen tiles with, and a Dask client to run tasks on.
    device: Any = None
    client: Any = None


@cache
def _defaults() -> Settings:
    import joblib
    import psutil

    return Settings(joblib.cpu_count(), psutil.virtual_memory().total // 2, progress=True)


_chosen: Settings | None = None
_open_blocks: list["config"] = []


def settings() -> Settings:
    """Return the settings now in force."""
    return _chosen or _defaults()


class config:
    """Change corrkit's settings: for good, or for the length of a ``with`` block.

    No setting changes a result. Settings that are left out stay as they are, and they apply to
    the whole process.

    Parameters
    ----------
    n_jobs
        The number of threads, or -1 for every core that the process may use (the default).
    memory
        The most that one call may allocate, in bytes or as text such as ``"4 GB"``. Work that
        would need more is refused with a `MemoryError`. The default is half the machine's memory;
        set it yourself in a container or a batch job that has a lower limit.
    progress
        Whether work that takes more than a second or two shows a progress bar.
    device
        Where the builders screen tiles: ``"cpu"``, ``"cuda"`` for a GPU through CuPy, or any module
        that follows the array API standard.
    client
        A ``dask.distributed.Client`` to run the builders, null models and resampling on, or False
        to stop using one.

    Examples
    --------
    >>> import corrkit as ck
    >>> with ck.config(n_jobs=1, memory="2 GB", progress=False) as now:
    ...     print(now)
    config(n_jobs=1, memory='2.0 GB', progress=False)
    """

    def __init__(
        self,
        *,
        n_jobs: int | None = None,
        memory: int | float | str | None = None,
        progress: bool | None = None,
        device: object = None,
        client: object = None,
    ) -> None:
        global _chosen
        new = self._previous = settings()
        if n_jobs is not None:
            threads = (
                _defaults().n_jobs if n_jobs == -1 else check_count("n_jobs, unless -1,", n_jobs, 1)
            )
            new = replace(new, n_jobs=threads)
        if memory is not None:
            new = replace(new, memory=_to_bytes(memory))
        if progress is not None:
            new = replace(new, progress=check_flag("progress", progress))
        if device is not None:
            new = replace(new, device=_to_namespace(device))
        if client is not None:
            if client is not False and not hasattr(client, "scatter"):
                raise TypeError(
                    f"client must be a dask.distributed.Client; got a {type(client).__name__}. "
                    "Install Dask with: pip install 'dask[distributed]'"
                )
            new = replace(new, client=None if client is False else client)
        if new.client is not None and new.device is not None:
            raise ValueError("Use a client or a device; a cluster's workers screen on their CPUs.")
        _chosen = self._settings = new

    def __enter__(self) -> Self:
        _open_blocks.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        global _chosen
        later = _open_blocks[_open_blocks.index(self) + 1 :]
        _open_blocks.remove(self)
        # A block in another thread can outlast this one, and then does the restoring.
        if later:
            later[0]._previous = self._previous
        else:
            _chosen = self._previous

    def __repr__(self) -> str:
        now = self._settings
        memory = byte_size(now.memory)
        where = f", device={now.device.__name__}" if now.device else ""
        where += f", client={now.client!r}" if now.client else ""
        return f"config(n_jobs={now.n_jobs}, memory={memory!r}, progress={now.progress}{where})"


def _to_namespace(device: object) -> Any:
    if device == "cpu":
        return None
    if hasattr(device, "matmul"):
        return device
    if device != "cuda":
        raise ValueError(f"device must be 'cpu', 'cuda' or an array API module; got {device!r}.")
    try:
        import cupy

        cupy.zeros(1)
    except (ImportError, RuntimeError) as error:
        raise RuntimeError(
            "device='cuda' needs an NVIDIA GPU and CuPy, as from: pip install cupy-cuda12x. Here "
            f"that failed with: {error}"
        ) from error
    return cupy


def _to_bytes(memory: int | float | str) -> int:
    if not isinstance(memory, str):
        return check_count("memory", memory, 1)
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([A-Z]+)", memory.strip().upper())
    if not match or match[2] not in _UNITS:
        raise ValueError(f"memory must be bytes, or a size such as '4 GB'; got {memory!r}.")
    return check_count("memory", int(float(match[1]) * _UNITS[match[2]]), 1)


def require_memory(n_bytes: float, work: str, instead: str) -> None:
    """Refuse `work` if it needs more than the budget; `instead` names a call that would fit."""
    budget = settings().memory
    if n_bytes > budget:
        raise MemoryError(
            f"{work} needs about {byte_size(n_bytes)}, and the memory budget is "
            f"{byte_size(budget)}. {instead}, or raise the budget with ck.config(memory=...)."
        )
