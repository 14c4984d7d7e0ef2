"""`knockon explain`"""

import click

from knockon.cli import options


@click.command("explain")
@click.argument("code", required=False)
@options.output()
def command(code: str | None, output: options.Output) -> int:
    """Show the manual page of a finding: its cause, an example and the fix. With no CODE, list them all."""
    from knockon.checks import catalog, manual

    if code is None:
        checks = catalog.all_checks().values()
        width = max(len(check.code) for check in checks)
        lines = (f"{check.code:{width}}  {check.grade:12}  {manual.plain(check.page.summary)}" for check in checks)
        output.show(lambda: "\n".join(lines), lambda: {"checks": [check.entry() for check in checks]})
    else:
        check = catalog.check_named(code)
        output.show(lambda: f"{check.code} ({check.grade})\n\n{manual.page_text(check.page)}", check.entry)
    return options.PASSED
