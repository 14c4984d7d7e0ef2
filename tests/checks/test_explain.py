import json

from click.testing import CliRunner

from knockon.checks.catalog import all_checks
from knockon.cli import main


def explain(*arguments):
    return CliRunner().invoke(main, ["explain", *arguments])


def test_explain_prints_the_page_whatever_the_spelling():
    result = explain("Lost_Write")
    assert result.exit_code == 0
    assert result.stdout.startswith("lost-write (warning)\n")
    assert "        script: current.u_tier = 'gold';" in result.stdout


def test_explain_offers_the_nearest_code():
    result = explain("lost-writes")
    assert result.exit_code == 2
    assert "Did you mean lost-write?" in result.stderr


def test_explain_lists_every_code():
    assert [line.split()[0] for line in explain().stdout.splitlines()] == list(all_checks())
    assert [entry["code"] for entry in json.loads(explain("--format", "json").stdout)["checks"]] == list(all_checks())
