import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parent.parent

common = {"deadline": None, "database": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("quick", max_examples=40, derandomize=True, **common)
settings.register_profile("thorough", max_examples=1000, **common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def shared():
    """Find a file that the project may not ship, or skip the test."""
    folder = os.environ.get("SCRATCHML_DATA")

    def find(name):
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"{name} cannot be shipped: set SCRATCHML_DATA to a folder that has it")
        return Path(folder).resolve() / name

    return find


@pytest.fixture
def python(tmp_path):
    """Run Python in an empty folder, with no display and no course photos."""

    def run(*args, ok=True, **env):
        clean = {k: v for k, v in os.environ.items() if k not in ("SCRATCHML_DATA", "DISPLAY")}
        done = subprocess.run(
            [sys.executable, *map(str, args)],
            cwd=tmp_path,
            env=clean | env,
            capture_output=True,
            encoding="utf-8",
        )
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr and "Warning" not in done.stderr, done.stderr
        return done

    return run
