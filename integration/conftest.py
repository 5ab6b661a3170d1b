"""Runs the binary that SEQC names, in a folder of each test's own."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def binary():
    return Path(os.environ.get("SEQC", ROOT / "target/debug/seqc")).resolve()


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture
def seqc(binary, tmp_path):
    def run(*args, exits):
        finished = subprocess.run([binary, *args], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert finished.returncode == exits, finished.stderr
        return finished.stdout

    return run
