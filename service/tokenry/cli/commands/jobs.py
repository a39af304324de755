"""`tokenry jobs`."""

from typing import TYPE_CHECKING, Any

import click

from tokenry.cli import options, output
from tokenry.cli.escaping import visible
from tokenry.cli.flags import flags
from tokenry.cli.output import show_list, show_record, show_result
from tokenry.contract.jobs import JobQuery
from tokenry.errors import TokenryError

if TYPE_CHECKING:
    from tokenry.client.jobs import Job

job_id = click.argument("id")


@click.group()
def jobs() -> None:
    """List, follow and cancel jobs.

    \b
    Example:
      tokenry jobs list --state running
    """


@jobs.command("list")
@flags(JobQuery, without=("limit", "cursor"))
@options.limit
@options.as_json
def list_jobs(limit: int | None, as_json: bool, fields: dict[str, Any]) -> None:
    """List jobs, newest first.

    \b
    Example:
      tokenry jobs list --name notes --limit 5
    """
    columns = output.fields("id", "kind", "name", "state", "created_at")
    show_list(options.connect().jobs.list(**fields), columns, as_json, limit)


@jobs.command()
@job_id
@options.as_json
def show(id: str, as_json: bool) -> None:
    """Describe a job.

    \b
    Example:
      tokenry jobs show "$job"
    """
    show_record(options.connect().jobs.get(id), as_json)


@jobs.command()
@job_id
@options.as_json
def wait(id: str, as_json: bool) -> None:
    """Wait for a job, and fail unless it succeeds. A training prints its reference.

    \b
    Example:
      job=$(tokenry train notes notes.txt --no-wait)
      tokenry jobs wait "$job"
    """
    job = follow(options.connect().jobs.get(id))
    made = job.result["vocabulary"] if job.kind == "training" and job.result else job.state
    show_result(job, made, as_json)


@jobs.command()
@job_id
@options.as_json
def cancel(id: str, as_json: bool) -> None:
    """Cancel a job, and print its state.

    \b
    Example:
      tokenry jobs cancel "$job"
    """
    job = options.connect().jobs.cancel(id)
    show_result(job, job.state, as_json)


def follow(job: "Job") -> "Job":
    """Wait for a job while showing a progress bar."""
    from tokenry.progress import progress_bar

    with progress_bar() as report:

        def show_progress(current: "Job") -> None:
            progress = current.progress
            report(visible(progress.phase or current.state), progress.done, progress.total)

        try:
            show_progress(job)
            return job.wait(on_progress=show_progress)
        except KeyboardInterrupt:
            raise TokenryError(
                "interrupted",
                f"Interrupted, but the job goes on. End it: tokenry jobs cancel {job.id}",
            ) from None
