"""Fixtures that several areas share. A study takes seconds to start, so one small one is run once and copied."""

import os
import shutil
import socket
import subprocess
import sys

import pytest
from filelock import FileLock
from hypothesis import settings

from tiktok_mobile import Study, load_design
from tiktok_mobile.profile import load_profile
from tiktok_mobile.traffic.codec import Codec

pytest_plugins = ["tests.browser", "tests.rehearsal"]

# Frida asks the default adb server for its devices. A port of ours that nothing listens on keeps it from that one.
_closed = socket.socket()
_closed.bind(("127.0.0.1", 0))
os.environ["ANDROID_ADB_SERVER_PORT"] = str(_closed.getsockname()[1])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--device", metavar="SERIAL", help="Also run the device contract on this emulator or phone."
    )


@pytest.fixture(scope="session")
def codec():
    return Codec(load_profile("sandbox"))


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """One folder for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    return base if worker_id == "master" else base.parent


@pytest.fixture(scope="session")
def relapse_folder(shared_folder):
    """A finished relapse study: fitness, 2 runs of 30 videos, by keywords. Read it; don't change it."""
    folder = shared_folder / "relapse"
    with FileLock(shared_folder / "relapse.lock"), Study.open(folder) as study:
        if not any(experiment.state == "done" for experiment in study.store.experiments()):
            study.run(load_design("relapse", runs=2, n=30), topic="fitness", classifier="keywords")
    return folder


@pytest.fixture
def relapse_copy(relapse_folder, tmp_path):
    """The folder of a copy that a test may change."""
    return shutil.copytree(
        relapse_folder, tmp_path / "study", ignore=shutil.ignore_patterns("*-shm", "*-wal")
    )


@pytest.fixture
def tmobile(tmp_path):
    """Runs the real command in a scratch folder, and checks its exit status."""

    def run(*args, status=0):
        command = [sys.executable, "-m", "tiktok_mobile", *map(str, args)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=240)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
