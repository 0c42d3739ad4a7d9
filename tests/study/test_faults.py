"""After any fault, running the same command again gives the rows of an undisturbed run."""

import os
import signal
import sqlite3
import time

import psutil
import pytest

import hardphase as hp

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="these faults are made with POSIX signals"),
    pytest.mark.usefixtures("no_files"),
]

STUDY = {"x": [0.9, 1.1], "algorithms": "slow", "trials": 2000, "seed": 3, "progress": False}


@pytest.fixture
def command(toy_file, tmp_path):
    words = f"sweep {toy_file}:PROBLEM --x 0.9,1.1 --algorithm slow --seed 3 --out {tmp_path}/s"
    return ["-m", "hardphase", *words.split(), "--workers", "1", "--trials", "2000"]


@pytest.fixture
def recovers(toy, tmp_path, rows_of, brake):
    def check():
        brake.unlink(missing_ok=True)
        quick = hp.Algorithm("honest", name="slow")
        undisturbed = hp.sweep(toy, **STUDY | {"algorithms": quick}, workers=0)
        return rows_of(hp.sweep(toy, **STUDY, out=tmp_path / "s", workers=2)) == rows_of(
            undisturbed
        )

    return check


def test_ctrl_c_and_a_second_command(
    start, command, tmp_path, toy, wait_for, stored_rows, recovers
):
    process = start(*command)
    wait_for(lambda: stored_rows(tmp_path / "s"))
    with pytest.raises(hp.InputError, match="Another command is writing"):
        hp.sweep(toy, **STUDY, out=tmp_path / "s")
    workers = psutil.Process(process.pid).children()
    os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate()[1]
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert not psutil.wait_procs(workers, timeout=30)[1]
    assert 0 < stored_rows(tmp_path / "s") < 4000
    assert recovers()


def test_killing_the_coordinator_at_random(start, command, tmp_path, rng, wait_for, recovers):
    for _ in range(3):
        process = start(*command)
        (worker,) = wait_for(psutil.Process(process.pid).children)
        time.sleep(rng.uniform(0, 2))
        process.kill()
        wait_for(lambda w=worker: not w.is_running() or w.status() == psutil.STATUS_ZOMBIE)
    assert recovers()


def test_a_killed_coordinator_leaves_no_scratch_folder(
    brake, start, command, tmp_path, wait_for, stored_rows
):
    (scratch := tmp_path / "scratch").mkdir()
    process = start(*command, env=os.environ | {"TMPDIR": str(scratch)})
    wait_for(lambda: stored_rows(tmp_path / "s"))
    assert any(scratch.iterdir())
    process.kill()
    wait_for(lambda: not any(scratch.iterdir()))


def test_a_killed_worker_costs_nothing(
    brake, start, command, tmp_path, wait_for, stored_rows, recovers
):
    process = start(*command)
    wait_for(lambda: stored_rows(tmp_path / "s"))
    psutil.Process(process.pid).children()[0].kill()
    brake.unlink()
    assert process.wait() == 0
    assert stored_rows(tmp_path / "s") == 4000
    assert recovers()


def test_a_full_disk(brake, start, command, tmp_path, stored_rows, recovers):
    import resource

    brake.unlink()

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))

    process = start(
        *command, preexec_fn=small_disk, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    )
    errors = process.communicate()[1]
    assert process.returncode == 2
    assert "disk is full" in errors
    assert stored_rows(tmp_path / "s") < 4000
    assert recovers()


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("raise", "error"),
        ("exit", "error"),
        ("nonsense", "error"),
        ("abort", "crashed"),
        ("hang", "timeout"),
    ],
)
def test_a_faulty_algorithm_costs_only_its_own_trials(toy, fault, status):
    study = hp.sweep(
        toy,
        x=9,
        algorithms=["faulty", "honest"],
        options={"fault": fault},
        trials=5,
        seed=2,
        workers=1,
        trial_timeout=1 if fault == "hang" else None,
    )
    faulty, honest = (rows.reset_index() for _, rows in study.trials().groupby("algorithm"))
    doomed = honest.value <= 0.25
    assert 0 < doomed.sum() < 5
    assert (honest.status == "ok").all()
    assert faulty.status.tolist() == [status if lost else "ok" for lost in doomed]
    row = study.table("won").iloc[0]
    assert (row.failed, row["mean"]) == (doomed.sum(), pytest.approx(1 - doomed.mean()))


def test_a_longer_timeout_runs_timed_out_trials_again(toy, tmp_path):
    def sleepy(data):
        time.sleep(0.3)
        return 0

    def statuses(limit):
        settings = {"trials": 1, "workers": 1, "out": tmp_path / "s", "trial_timeout": limit}
        return hp.sweep(toy, x=1, algorithms=sleepy, **settings).trials().status.tolist()

    assert statuses(0.05) == ["timeout"]
    assert statuses(60) == ["ok"]


def damage(path):
    contents = bytearray(path.read_bytes())
    contents[-8000:] = b"\xff" * 8000
    path.write_bytes(contents)


def make_newer(path):
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 2")
    connection.close()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (damage, "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.write_text("not a database at all " * 9), "damaged"),
        (make_newer, "format 2"),
    ],
)
def test_a_damaged_or_newer_store_is_left_untouched(toy, tmp_path, spoil, message):
    settings = {"x": 1, "trials": 500, "workers": 0, "out": tmp_path / "s"}
    hp.sweep(toy, **settings)
    spoil(tmp_path / "s/study.sqlite")
    before = (tmp_path / "s/study.sqlite").read_bytes()
    for use in (lambda: hp.sweep(toy, **settings), lambda: hp.load_study(tmp_path / "s")):
        with pytest.raises(hp.InputError, match=message):
            use()
    assert (tmp_path / "s/study.sqlite").read_bytes() == before


def test_a_disguised_ctrl_c_is_not_stored_as_a_failure(toy):
    def interrupted(data):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt):
        hp.sweep(toy, **STUDY | {"algorithms": interrupted}, workers=0)
