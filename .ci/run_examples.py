"""Runs the scripts in examples/, and the manual's code, page by page in a scratch folder.

A page's Python blocks form one script. Its shell blocks are run if they call `pata`; those after
the comment <!-- slow --> only have their flags checked. With --draw, the pictures that a tutorial
makes replace those beside it.
"""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"(<!-- slow -->\s*)?^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PARSE = "import sys; from pata.cli._main import parse; parse(sys.argv[1:])"


def commands(page: Path) -> list[list[str]]:
    if page.suffix == ".py":
        return [[sys.executable, str(page)]]
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    script = "\n".join(code for _, language, code in blocks if language == "python")
    found = [[sys.executable, "-c", script]] if script else []
    for is_slow, language, code in blocks:
        calls = re.findall(r"^pata (.*)", code.replace("\\\n", " "), re.MULTILINE)
        if language == "sh" and is_slow:
            found += [[sys.executable, "-c", PARSE, *shlex.split(c, comments=True)] for c in calls]
        elif language == "sh" and calls:
            found.append(["bash", "-euc", code])
    return found


def works(page: Path, *, draws: bool) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder) / "examples")
        for command in commands(page):
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode:
                print(f"{page} fails:\n{command[-1]}\n{done.stderr}", file=sys.stderr)
                return False
        for picture in Path(folder).glob("*.png") if draws else ():
            shutil.copy(picture, page.parent)
    return True


if __name__ == "__main__":
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.py")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, default=pages)
    parser.add_argument("--draw", action="store_true")
    options = parser.parse_args()
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(partial(works, draws=options.draw), options.pages))
    print(f"{sum(results)} of {len(results)} pages and scripts ran.")
    sys.exit(not all(results))
