"""`knockon gate`"""

from pathlib import Path

import click

from knockon.api.gating import gate, load_versions
from knockon.cli import options
from knockon.cli.reporting import FORMATS, Reporting, reporting
from knockon.ir.findings import Report
from knockon.ir.program import Program


@click.command("gate")
@options.source()
@click.option("--base", required=True, metavar="REV_OR_PATH", help="The earlier version: an export or a git revision.")
@options.invariants
@options.output(*FORMATS)
@reporting
@options.workers
def command(
    source: options.Source,
    base: str,
    invariants: tuple[Path, ...],
    output: options.Output,
    reporting: Reporting,
    workers: int | None,
) -> int:
    """Show what a change breaks, mends and does differently. Only new findings fail it.

    When PATH holds nothing but update sets and the base is an export, they are applied on top of it.
    """
    head, old = load_versions(source.paths, base, config=source.config, cache=not source.no_cache, workers=workers)

    def analyse(program: Program) -> Report:
        with options.progress("Solving") as advance:
            return gate(program, reporting.configure(old), invariants=invariants, workers=workers, progress=advance)

    return reporting.run(head, analyse, output)
