import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def kiln(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = shutil.which("kiln", path=os.path.dirname(sys.executable))

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [program, *arguments], capture_output=True, text=True, timeout=900, **options
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stdout + done.stderr
        return done

    return run
