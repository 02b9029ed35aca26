"""Runs one function over many items, here, under joblib or on a Dask cluster."""

import os
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from threading import Thread, current_thread
from typing import Any

import joblib
from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed

from deap_fs._utils.checks import import_extra
from deap_fs._utils.orphans import end_with_parent
from deap_fs._utils.typing import ClientLike
from deap_fs._utils.versions import series_of

#: How often an item is run alone, after a worker died while it was under way.
_TRIES_ALONE = 2
_RELEASER = "deap_fs-release"


class Workers:
    """Calls `function(shared, item)`. A Dask worker is sent `shared` once, also one that joins later.

    Parameters
    ----------
    shared : object
        The first argument of every call, such as the data.
    n_jobs : int, optional
        The number of processes under joblib, which hands large arrays over as memory maps.
    client : distributed.Client or str, optional
        A Dask client, or the address of a scheduler.
    """

    def __init__(self, shared: Any, n_jobs: int | None = None, client: ClientLike | None = None) -> None:
        if client is not None and n_jobs is not None:
            raise ValueError("Give n_jobs or client, not both.")
        self.shared = shared
        self.n_jobs = n_jobs
        self._client: Any = None
        if client is not None:
            distributed = import_extra("distributed", "dask")
            owns_client = isinstance(client, str)
            if owns_client:
                client = distributed.Client(client, set_as_default=False)
            self._client = client
            self._name = f"deap_fs-{uuid.uuid4().hex}"
            self.share(shared)
            self._release = weakref.finalize(self, _release, self._client, self._name, owns_client)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.shared, self.n_jobs)  # a client stays where it is

    def share(self, shared: Any) -> None:
        """Give the workers `shared`, in place of what they had."""
        self.shared = shared
        if self._client:
            from deap_fs._utils.dask_depot import Depot

            self._client.register_plugin(Depot(shared), name=self._name)

    def close(self) -> None:
        if self._client:
            self._release()

    @property
    def count(self) -> int:
        """How many calls can run at once."""
        if self._client:
            return max(int(sum(self._client.nthreads().values())), 1)
        return int(joblib.effective_n_jobs(self.n_jobs))

    @property
    def are_elsewhere(self) -> bool:
        """Whether the calls go to other processes."""
        return bool(self._client) or self.count > 1

    def each(
        self, function: Callable[[Any, Any], Any], items: Sequence[Any], *, may_kill: bool = False
    ) -> Iterator[tuple[int, Any]]:
        """Each item's position and result, as they come; for one that keeps killing workers, that error.

        A single item runs in this process, unless it `may_kill` the process that runs it.
        """
        if self._client:
            yield from self._on_cluster(self._client, function, items)
        elif self.count < 2 or len(items) == 0 or (len(items) == 1 and not may_kill):
            for position, item in enumerate(items):
                yield position, function(self.shared, item)
        else:
            yield from self._under_joblib(function, dict(enumerate(items)))

    def _under_joblib(
        self, function: Callable[[Any, Any], Any], waiting: dict[int, Any]
    ) -> Iterator[tuple[int, Any]]:
        """One dead worker ends joblib's whole pool. What was under way then runs alone, to find the cause."""
        while waiting:
            started: list[int] = []
            try:
                for position, result in self._in_pool(function, dict(waiting), started):
                    del waiting[position]
                    yield position, result
            except BrokenProcessPool:
                suspects = [position for position in started if position in waiting] or [min(waiting)]
                for position in suspects:
                    yield position, self._alone(function, waiting.pop(position))

    def _alone(self, function: Callable[[Any, Any], Any], item: Any) -> Any:
        for _ in range(_TRIES_ALONE):
            try:
                return dict(self._in_pool(function, {0: item}, []))[0]
            except BrokenProcessPool as error:
                failure = error
        return failure

    def _in_pool(
        self, function: Callable[[Any, Any], Any], items: dict[int, Any], started: list[int]
    ) -> Iterator[tuple[int, Any]]:
        def calls() -> Iterator[Any]:
            for position, item in items.items():
                started.append(position)
                shared = self.shared
                if hasattr(item, "needed_of"):  # joblib pickles the arguments anew for each call
                    shared = item.needed_of(shared)
                yield delayed(_numbered)(function, shared, position, item)

        start = {}
        if series_of(joblib) >= (1, 5):  # an older one takes no initializer
            start = {"initializer": end_with_parent, "initargs": (os.getpid(),)}
        yield from Parallel(self.n_jobs, return_as="generator_unordered", **start)(calls())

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


def _release(client: Any, name: str, owns_client: bool) -> None:
    if client.asynchronous and current_thread().name != _RELEASER:
        # The garbage collector has run in Dask's own thread, which cannot wait for itself.
        Thread(target=_release, name=_RELEASER, args=(client, name, owns_client), daemon=True).start()
    elif client.status == "running":
        with suppress(OSError):  # the cluster has gone, and the data with it
            client.unregister_worker_plugin(name)
        if owns_client:
            client.close()
