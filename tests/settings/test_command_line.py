import re
import subprocess
import sys
from pathlib import Path

import pytest

from streamnb.cli import commands
from streamnb.cli.app import main
from streamnb.settings import Settings

COMMANDS = sorted(path.stem for path in Path(commands.__file__).parent.glob("[!_]*.py"))
# These describe one act, and a forgotten config or variable must not change what it does.
ONE_OFF_FLAGS = {
    "feed": {"partitions"},
    "reset": {"keep-model", "no-labels-topic", "scorers", "to-end"},
    "rollback": {"replay", "to"},
}


def test_help_lists_every_command_and_loads_nothing_heavy():
    run = [sys.executable, "-X", "importtime", "-m", "streamnb", "--help"]
    result = subprocess.run(run, capture_output=True, text=True, check=True)
    assert re.findall(r"^  ([a-z]+)  ", result.stdout, re.MULTILINE) == COMMANDS
    imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))
    assert "typer" in imported
    assert not imported & {"numpy", "pyarrow", "pydantic", "rich", "river", "confluent_kafka"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_a_setting(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    flags = set(re.findall(r"^  (?:-\w, )?--([a-z-]+)", capsys.readouterr().out, re.MULTILINE))
    keys = {
        (field.alias or name).replace("_", "-") for name, field in Settings.model_fields.items()
    }
    assert "config" in flags
    assert flags - {"help"} - ONE_OFF_FLAGS.get(command, set()) <= keys


def test_a_mistyped_command_gets_a_suggestion(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["evalute"])
    assert "Did you mean 'evaluate'" in capsys.readouterr().err


def test_an_error_is_one_line_that_cannot_steer_the_terminal(capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["evaluate", "no\x1b[2Jfile.csv"])
    output = capsys.readouterr()
    assert output.out == ""
    assert output.err == "streamnb: cannot read no\\x1b[2Jfile.csv: No such file or directory\n"
