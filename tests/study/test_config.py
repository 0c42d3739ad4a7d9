import pytest

import hardphase as hp
from hardphase.study.config import read_config

CLEAN = """
problem = "toy.py:PROBLEM"
trials = 3
seed = 1
workers = 0
trial-timeout = "none"

[parameters]
x = "0.5:1:0.5"

[[algorithms]]
function = "honest"

[[algorithms]]
function = "toy.py:noisy"
name = "rough"
options = { spread = [0.1, 0.2] }
"""


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("trials", "Trials").replace("[parameters]", ""),
    ],
)
def test_a_file_gives_the_keywords_of_a_sweep(toy_file, text):
    path = toy_file.with_name("study.toml")
    path.write_bytes(text.encode())
    table = hp.sweep(**hp.read_config(path)).table("won")
    assert table.algorithm.tolist() == ["honest", "rough(spread=0.1)", "rough(spread=0.2)"] * 2
    assert (table.trials == 3).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trials = 3", "trials = 0,5", "line 3"),
        ("trials", "trails", "trails"),
        ("name", "nme", "nme"),
        ("seed = 1", "seed\u00a0= 1", r"line 4.*seed\\xa0"),
        ("seed = 1", "x = 1", "x is given twice"),
        ("seed = 1", 'algorithm = "honest"', "algorithms is given twice"),
        ("seed = 1", r'out = "runs\new"', "single quotes"),
        ("{ spread = [0.1, 0.2] }", "3", "options must be a table"),
        ("seed = 1", "seed = " + "[" * 1000, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(toy_file, old, new, message):
    path = toy_file.with_name("study.toml")
    path.write_text(CLEAN.replace(old, new), "utf-8")
    with pytest.raises(hp.InputError, match=message):
        hp.sweep(**hp.read_config(path))


def test_a_channel_is_found_from_the_files_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "inner").mkdir()
    (folder / "s.toml").write_text('[parameters]\nchannel = { name = "mine.py:adc", noise = 1 }\n')
    monkeypatch.chdir(tmp_path)
    wanted = {"channel": f"{folder.resolve() / 'mine.py'}:adc", "channel.noise": 1}
    assert read_config("inner/s.toml") == wanted
