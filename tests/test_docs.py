import re
from pathlib import Path

from conftest import drawing, fill


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text()
    files = {"Pictures/b.png": drawing("15"), "a.jpg": drawing("14"), "cave.jpg": drawing("02")}
    monkeypatch.chdir(fill(tmp_path, files))
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    hit, word, sense = capsys.readouterr().out.splitlines()
    assert (hit.split()[::2], word, sense) == (["a", "Regatta"], "sea", "bat.n.01")
