"""The choice between this machine and a cluster."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from fpgasec.mdp.table import Mdp
from fpgasec.run.memory import MemoryWatch
from fpgasec.run.workers.local import LocalWorkers
from fpgasec.run.workers.pieces import Workers


@contextmanager
def start_workers(
    mdp: Mdp, jobs: int, scheduler: str | None, stop: threading.Event, watch: MemoryWatch | None = None
) -> Iterator[Workers]:
    """Start local workers, or connect to a scheduler. An exception in the block sets `stop`."""
    workers: Workers
    if scheduler is None:
        workers = LocalWorkers(mdp, jobs, stop, watch)
    else:
        from fpgasec.run.workers.cluster import ClusterWorkers

        workers = ClusterWorkers(mdp.design, scheduler, stop)
    with closing(workers):
        try:
            yield workers
        except BaseException:
            stop.set()
            raise
