"""Small sheets, most with a space for each new line, and what a study holds of them."""

from pathlib import Path

import pata
from pata.tasks import kind_of

PLAIN, CURVES = {"outputs": "y"}, {"inputs": "x", "outputs": "y"}
LOGS, STEPS = {"time": "x", "readings": "y"}, {"time": "x", "states": "y"}
RESULTS = "a,y 1,47.3 3,6.1 5,8 7,9.2"
LONG = "a,x,y 1,0,1 1,1,2 1,2,3 1,3,4 2,0,2 2,1,4 2,2,6 2,3,8"


def write(rows, name="runs.csv"):
    Path(name).write_text(rows.replace(" ", "\n") + "\n")
    return name


def begin(rows, roles=PLAIN, **options):
    table = pata.Table(write(rows), config="a", **roles)
    return table.study(path="s.pata", bounds={"a": (0, 10)}, **options)


def held(study):
    return [(task.config["a"], kind_of(task.data).rows()[1][:, 0].tolist()) for task in study.tasks]


def whole(rows, roles):
    return held(pata.Table(write(rows, "whole.csv"), config="a", **roles))


def file(folder, name, text):
    (path := folder / name).write_text(text)
    return path


def settings(source, name):
    return [task.config[name] for task in pata.Table(source, config=[name], outputs="y").tasks]


def titled(folder, *titles):
    for k, title in enumerate(titles):
        (folder / f"{k}.csv").write_text(f"{title}\nk,y (µm)\n{k},1\n{k + 2},2\n")
    return pata.Table(sorted(folder.iterdir()), config="k", outputs=["y (µm)"])


def two_files(folder, order, *texts, **options):
    for k, text in enumerate(texts[::order]):
        (folder / f"{k}.txt").write_text(text)
    return pata.Table(sorted(folder.iterdir()), config="k", outputs="y", **options)
