"""The choice between this machine and a cluster."""

import threading

from fpgasec.mdp.table import Mdp
from fpgasec.run.memory import MemoryWatch
from fpgasec.run.workers.cluster import ClusterWorkers
from fpgasec.run.workers.local import LocalWorkers
from fpgasec.run.workers.pieces import Workers


def start_workers(
    mdp: Mdp, jobs: int, scheduler: str | None, stop: threading.Event, watch: MemoryWatch
) -> Workers:
    return (
        LocalWorkers(mdp, jobs, stop, watch)
        if scheduler is None
        else ClusterWorkers(mdp.design, scheduler, stop)
    )
