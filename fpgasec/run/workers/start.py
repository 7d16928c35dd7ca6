"""The choice between this machine and a cluster."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from fpgasec.mdp.table import Mdp
from fpgasec.run.workers.cluster import ClusterWorkers
from fpgasec.run.workers.local import LocalWorkers
from fpgasec.run.workers.pieces import Workers


@contextmanager
def start_workers(mdp: Mdp, jobs: int, scheduler: str | None, stop: threading.Event) -> Iterator[Workers]:
    """An exception in the block sets `stop`, so that pieces under way end too."""
    workers: Workers = (
        LocalWorkers(mdp, jobs, stop) if scheduler is None else ClusterWorkers(mdp.design, scheduler, stop)
    )
    with closing(workers):
        try:
            yield workers
        except BaseException:
            stop.set()
            raise
