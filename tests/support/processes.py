"""Running the `streamnb` program as a user does."""

import subprocess
import sys
import tempfile
import time

PROGRAM = [sys.executable, "-m", "streamnb"]


def flags(**settings):
    """`exit_at_end=True, input="t"` as `--exit-at-end --input t`."""
    words = []
    for name, value in settings.items():
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return words


class Process:
    """A command in the background. Leaving its `with` kills it."""

    def __init__(self, *words, program=PROGRAM, env=None, **settings):
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        command = [*program, *map(str, words), *flags(**settings)]
        self.popen = subprocess.Popen(command, stdout=self._log, stderr=self._log, env=env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._log.close()

    @property
    def log(self):
        with open(self._log.fileno(), "rb", closefd=False) as file:
            file.seek(0)
            return file.read().decode(errors="replace")

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def finish(self, timeout=180):
        """Wait for a clean exit."""
        assert self.popen.wait(timeout) == 0, self.log

    def until(self, condition, timeout=120):
        """Wait for something that this process should bring about."""
        deadline = time.monotonic() + timeout
        while True:
            running = self.popen.poll() is None
            if result := condition():
                return result
            assert running, f"exited with {self.popen.returncode}:\n{self.log}"
            assert time.monotonic() < deadline, f"timed out:\n{self.log}"
            time.sleep(0.05)
