"""Runs one function over many items, here, under joblib or on a Dask cluster."""

import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from joblib import effective_n_jobs
from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed

from deap_fs.checks import extra


class Workers:
    """Calls `function(shared, item)`. A Dask worker is sent `shared` once, also one that joins later.

    Parameters
    ----------
    shared : object
    n_jobs : int, optional
        For joblib, which hands large arrays over as memory maps.
    client : distributed.Client or str, optional
        A Dask client, or the address of a scheduler.
    """

    def __init__(self, shared: Any, n_jobs: int | None = None, client: Any = None) -> None:
        if client is not None and n_jobs is not None:
            raise ValueError("Give n_jobs or client, not both.")
        self.shared, self.n_jobs, self._client = shared, n_jobs, None
        if client is not None:
            distributed = extra("distributed", "dask")
            from deap_fs.problems.dask_depot import Depot

            ours = isinstance(client, str)
            self._client = distributed.Client(client, set_as_default=False) if ours else client
            self._name = f"deap_fs-{uuid.uuid4().hex}"
            self._client.register_plugin(Depot(shared), name=self._name)
            self._release = weakref.finalize(self, _release, self._client, self._name, ours)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.shared, self.n_jobs)  # a client stays where it is

    def close(self) -> None:
        if self._client:
            self._release()

    @property
    def count(self) -> int:
        return (
            max(sum(self._client.nthreads().values()), 1)
            if self._client
            else int(effective_n_jobs(self.n_jobs))
        )

    def each(self, function: Callable[[Any, Any], Any], items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        """Each item's position and result, as they come; for one that keeps killing workers, that error."""
        if self._client:
            yield from self._on_cluster(self._client, function, items)
        elif min(self.count, len(items)) < 2:
            yield from ((position, function(self.shared, item)) for position, item in enumerate(items))
        else:
            calls = (delayed(_numbered)(function, self.shared, *numbered) for numbered in enumerate(items))
            yield from Parallel(self.n_jobs, return_as="generator_unordered")(calls)

    def _on_cluster(
        self, client: Any, function: Callable[[Any, Any], Any], items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        from distributed import KilledWorker, as_completed

        futures = client.map(
            _from_depot,
            [_Parcel(item) for item in items],
            name=self._name,
            function=function,
            config=get_config(),
            pure=False,
        )
        positions = {future.key: position for position, future in enumerate(futures)}
        try:
            for future in as_completed(futures, loop=client.loop):
                try:
                    result = future.result()
                except KilledWorker as error:
                    result = error
                future.release()
                yield positions[future.key], result
        finally:
            client.cancel(futures)


class _Parcel:
    """Keeps Dask from looking for tasks inside an item."""

    def __init__(self, item: Any) -> None:
        self.item = item


def _numbered(function: Callable[[Any, Any], Any], shared: Any, position: int, item: Any) -> tuple[int, Any]:
    return position, function(shared, item)


def _from_depot(
    parcel: _Parcel, name: str, function: Callable[[Any, Any], Any], config: dict[str, Any]
) -> Any:
    from distributed import get_worker

    with config_context(**config):
        return function(get_worker().plugins[name].shared, parcel.item)


def _release(client: Any, name: str, ours: bool) -> None:
    if client.status == "running":
        with suppress(OSError):  # the cluster has gone, and the data with it
            client.unregister_worker_plugin(name)
        if ours:
            client.close()
