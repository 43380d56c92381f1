"""Runs `refresh_stale` in this process, with a progress bar."""

import dagster as dg
import rich.progress
from rich.console import Console

from selfsuite_dagster.assets.instance import open_instance, process_tags
from selfsuite_dagster.assets.job import Selection, dagster_resources, refresh_job
from selfsuite_dagster.assets.progress import Progress
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.refresh import Outcome

_QUIET = {"console": {"config": {"log_level": "CRITICAL"}}}


class _ShownProgress(Progress):
    def __init__(self) -> None:
        super().__init__()
        console = Console(stderr=True)
        columns = rich.progress.BarColumn(), rich.progress.MofNCompleteColumn(), rich.progress.TimeElapsedColumn()
        self.bar = rich.progress.Progress(
            "partitions",
            *columns,
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self._task = self.bar.add_task("", total=None)

    def show(self, done: int) -> None:
        self.bar.update(self._task, total=len(self.due), completed=done)

    def tell(self, news: str) -> None:
        self.bar.console.print(news, highlight=False)

    def add(self, outcome: Outcome) -> str | None:
        milestone = super().add(outcome)
        self.show(self.done)
        if milestone and self.bar.disable and not self.delegated:
            self.tell(milestone)
        return milestone


def run_job(project: Project, selection: Selection) -> Progress:
    progress = _ShownProgress()
    with open_instance(project.experiment, selection.cluster) as instance, progress.bar:
        try:
            refresh_job(project.graph, progress).execute_in_process(
                dg.RunConfig(ops={"refresh": selection}, loggers=_QUIET),
                instance=instance,
                resources=dagster_resources(project),
                tags=process_tags(),
            )
        except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
            progress.interrupt()
        except dg.Failure:
            if not progress.problems():
                raise
    return progress
