"""Random sequences of what users do, against a plain model of what they expect.

SIGHTWORD_SEQUENCES sets how many are run, and SIGHTWORD_SEED which.
"""

import os
import shutil
import tempfile
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from conftest import drawing, ids
from sightword import Document, Index, SightwordError
from sightword_engine.store import snapshot
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import Encodings

PICTURES = ["01", "03", "06", "02", "14", "15"]
NAMES = ("Wug", "Dax")
sources, subfolders, picks = st.sampled_from("PQ"), st.sampled_from(["", "a", "b"]), st.integers(0, 11)


class Killed(BaseException):
    pass


@dataclass
class File:
    """It keeps its number wherever it goes, and however it is edited."""

    number: int
    picture: str | None = None
    link: str | None = None  # a page shows the picture of this name beside it
    edits: int = 0

    @property
    def word(self):
        return f"file{self.number}v{self.edits}"

    def write(self, path):
        if self.picture:
            path.write_bytes(picture_bytes(self.picture, self.edits % 2))
        else:
            text = " ".join(f"w{self.number}x{n}" for n in range(20))
            path.write_text(f"{text} {self.word}" + f"\n\n![]({self.link})" * bool(self.link))


def picture_bytes(name, edited):
    return drawing(name).read_bytes() + bytes(edited)


@dataclass
class Model:
    """What the index should hold."""

    files: dict = field(default_factory=dict)  # by path, as they were last synced
    shown: dict = field(default_factory=dict)  # the path of each page's picture
    seen_at: dict = field(default_factory=dict)  # by number
    tags: set = field(default_factory=set)  # of number and name
    removed: set = field(default_factory=set)
    added: dict = field(default_factory=dict)  # fields by id
    added_tags: set = field(default_factory=set)

    def sync(self, folder, disk):
        here = {path: file for path, file in disk.items() if path.is_relative_to(folder)}
        self.seen_at = {number: path for number, path in self.seen_at.items() if not path.is_relative_to(folder)}
        self.seen_at |= {file.number: path for path, file in here.items()}
        wanted = {path: deepcopy(file) for path, file in here.items() if file.number not in self.removed}
        links = {path: path.with_name(file.link) for path, file in here.items() if file.link}
        links = {page: picture for page, picture in links.items() if picture in wanted}
        for picture in set(links.values()):
            if not any(number == wanted[picture].number for number, _ in self.tags):
                del wanted[picture]
        self.files = {path: file for path, file in self.files.items() if not path.is_relative_to(folder)} | wanted
        self.shown = {page: one for page, one in self.shown.items() if not page.is_relative_to(folder)} | links

    def taught(self):
        return self.added_tags | {(str(self.seen_at[n]), name) for n, name in self.tags if n in self.seen_at}

    def waiting(self):
        return sorted(name for number, name in self.tags if number not in self.seen_at)


class Machine(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        self.top = Path(tempfile.mkdtemp(dir=template.parent))
        self.index = Index(shutil.copytree(template, self.top / "index"))
        self.disk, self.model, self.numbers, self.pictures = {}, Model(), count(), list(PICTURES)
        self.unplugged, self.backup, self.fuse = set(), None, None

    def teardown(self):
        shutil.rmtree(self.top)

    @initialize(inner_first=st.booleans())
    def start(self, inner_first):
        for source, kind in ("P", "picture"), ("P", "text"), ("Q", "picture"):
            self.create(source, "a", kind, 0)
        self.index.sync(self.top / "P/a" if inner_first else self.top / "Q")
        for source in "PQ":
            self.sync(source, "", through_link=False)
        self.tag(0, "Wug")

    # The user's files

    def plugged(self, path):
        return path.relative_to(self.top).parts[0] not in self.unplugged

    def pick(self, number, fits=lambda path: True):
        paths = [path for path in sorted(self.disk) if self.plugged(path) and fits(path)]
        return paths[number % len(paths)] if paths else None

    def free(self, folder, file, slot):
        """Cameras use their names again. A text in the place of another would be an edit of that."""
        name = f"{slot % 3}.png" if file.picture else f"{file.number}-{slot % 2}.{'md' if file.link else 'txt'}"
        if self.plugged(folder) and folder / name not in self.disk:
            folder.mkdir(parents=True, exist_ok=True)
            return folder / name
        return None

    @rule(source=sources, folder=subfolders, kind=st.sampled_from(["picture", "text"]), slot=picks)
    def create(self, source, folder, kind, slot):
        file = File(next(self.numbers), self.pictures.pop() if kind == "picture" and self.pictures else None)
        if path := self.free(self.top / source / folder, file, slot):
            self.disk[path] = file
            file.write(path)

    @rule(number=picks)
    def edit(self, number):
        if path := self.pick(number):
            self.disk[path].edits += 1
            self.disk[path].write(path)

    @rule(number=picks, slot=picks)
    def rename(self, number, slot):
        if (path := self.pick(number)) and (new := self.free(path.parent, self.disk[path], slot)):
            self.disk[path.rename(new)] = self.disk.pop(path)

    @rule(number=picks, source=sources, folder=subfolders, slot=picks)
    def move(self, number, source, folder, slot):
        if (path := self.pick(number)) and (new := self.free(self.top / source / folder, self.disk[path], slot)):
            self.disk[path.rename(new)] = self.disk.pop(path)

    @rule(source=sources, other=sources, name=st.sampled_from("ab"), new_name=st.sampled_from("ab"))
    def move_folder(self, source, other, name, new_name):
        old, new = self.top / source / name, self.top / other / new_name
        if old.exists() and new.parent.exists() and not new.exists():
            old.rename(new)
            self.disk = {new / path.name if path.parent == old else path: file for path, file in self.disk.items()}

    @rule(number=picks)
    def delete(self, number):
        if path := self.pick(number):
            path.unlink()
            del self.disk[path]

    @rule(number=picks)
    def link_from_a_page(self, number):
        if (picture := self.pick(number, lambda path: path.suffix == ".png")) and self.page_count() < 4:
            page = File(next(self.numbers), link=picture.name)
            page.write(path := self.free(picture.parent, page, 0))
            self.disk[path] = page

    def page_count(self):
        return sum(bool(file.link) for file in self.disk.values())

    @rule(source=sources, other=sources, folder=subfolders)
    def symlink(self, source, other, folder):
        if source not in self.unplugged:
            (self.top / source / f"link{next(self.numbers)}").symlink_to(self.top / other / folder)

    @rule(source=sources)
    def unplug_or_plug_in(self, source):
        here, away = self.top / source, self.top / f"{source}.away"
        away.rename(here) if source in self.unplugged else here.rename(away)
        self.unplugged ^= {source}

    # The index

    def write(self, action, expect):
        """A write that is killed has happened whole, or not at all."""
        committed, steps, fuse, self.fuse = [], count(), self.fuse, None

        def deadly(step):
            def run(*arguments):
                if next(steps) == fuse:
                    raise Killed
                result = step(*arguments)
                committed.extend([step] * (step.__name__ == "commit"))
                return result

            return run

        with ExitStack() as stack:
            for owner, name in (Catalog, "commit"), (Encodings, "put"), (snapshot, "write"), (snapshot, "publish"):
                stack.enter_context(patch.object(owner, name, deadly(getattr(owner, name))))
            try:
                action()
            except Killed:
                self.index = Index(self.index.path)
        if committed:
            expect()

    @rule(step=st.integers(0, 5))
    def kill(self, step):
        self.fuse = step

    @rule(source=sources, part=subfolders, through_link=st.booleans())
    def sync(self, source, part, through_link):
        folder = named = self.top / source / part
        if through_link:
            (named := self.top / f"link{next(self.numbers)}").symlink_to(folder)
        if folder.exists():
            self.write(lambda: self.index.sync(named, force=True), lambda: self.model.sync(folder, self.disk))
        else:
            with pytest.raises(SightwordError, match="mounted"):
                self.index.sync(named)

    @rule()
    def sync_all(self):
        for source in "PQ":
            self.sync(source, "", through_link=False)

    def fresh(self, number):
        """A file that the index knows as it is, and in no other place."""
        numbers = [file.number for file in self.model.files.values()]
        files, seen_at = self.model.files, self.model.seen_at
        return self.pick(
            number,
            lambda path: (
                files.get(path) == (file := self.disk[path])
                and numbers.count(file.number) == 1
                and seen_at.get(file.number) == path
            ),
        )

    @rule(number=picks, name=st.sampled_from(NAMES))
    def tag(self, number, name):
        if path := self.fresh(number):
            self.write(
                lambda: self.index.tag(str(path), name), lambda: self.model.tags.add((self.disk[path].number, name))
            )

    @rule(name=st.sampled_from(NAMES))
    def forget(self, name):
        def expect():
            for tags in (self.model.tags, self.model.added_tags):
                tags -= {pair for pair in tags if pair[1] == name}

        self.write(lambda: self.index.untag(None, name), expect)

    @rule(number=picks)
    def remove(self, number):
        def expect():
            gone = self.model.files.pop(path).number
            self.model.removed.add(gone)
            self.model.tags -= {(gone, name) for name in NAMES}
            self.model.shown = {page: picture for page, picture in self.model.shown.items() if picture != path}

        if path := self.fresh(number):
            self.write(lambda: self.index.remove(str(path)), expect)

    @rule(id=st.sampled_from("xy"), price=picks, name=st.none() | st.sampled_from(NAMES))
    def add(self, id, price, name):
        document = Document(id, text="added", fields={"price": price, "colour": "red"})
        self.write(lambda: self.index.add(document), lambda: self.model.added.update({id: document.fields}))
        if name and id in self.model.added:
            self.write(lambda: self.index.tag(id, name), lambda: self.model.added_tags.add((id, name)))

    @rule(id=st.sampled_from("xy"), key=st.sampled_from(["price", "size"]), value=st.none() | picks)
    def patch(self, id, key, value):
        if id in self.model.added:
            merged = {name: one for name, one in (self.model.added[id] | {key: value}).items() if one is not None}
            self.write(
                lambda: self.index.update(id, fields={key: value}), lambda: self.model.added.update({id: merged})
            )

    @rule()
    def back_up(self):
        self.index.backup(folder := self.top / f"backup{next(self.numbers)}")
        self.backup = folder, deepcopy(self.model)

    @rule(what=st.sampled_from(["all", "catalog.sqlite", "derived"]))
    def restore(self, what):
        if self.backup:
            saved, own = (folder / what.removeprefix("all") for folder in (self.backup[0], self.index.path))
            if saved.is_dir():
                shutil.rmtree(own)
            shutil.copytree(saved, own) if saved.is_dir() else shutil.copy(saved, own)
            self.model = self.model if what == "derived" else deepcopy(self.backup[1])

    @rule()
    def check(self):
        assert self.index.check() == []

    @invariant()
    def agrees(self):
        index, model = self.index, self.model
        expected, taught = {*map(str, model.files), *model.added}, model.taught()
        assert {id for kind in ("picture", "text") for id in ids(index.search(kind=kind, top=99))} == expected
        for path, file in model.files.items():
            shown = path if file.picture else model.shown.get(path)
            assert index.get(str(path)).pictures == [str(shown)] * bool(shown)
            assert file.picture or str(path) in ids(index.search(file.word, only="lexical"))
        assert {id: index.get(id).fields for id in model.added} == model.added
        assert {(id, name) for id in expected for name in index.get(id).tags} == taught
        assert {(id, name) for name in NAMES for id in ids(index.search(tags=name, top=99))} == taught
        assert {entry.word for entry in index.dictionary() if entry.origin == "tag"} <= {name for _, name in taught}

        status, export = index.status(), index.export_tags()
        assert status.documents == status.searchable == len(expected)
        assert set(status.missing) == {str(self.top / source) for source in self.unplugged}
        assert sorted(name for name, own in status.waiting.items() for _ in own) == model.waiting()
        assert len(status.removed + status.lost_removals) == len(model.removed)
        assert {(row["id"], name) for row in export if "waiting" not in row for name in row["tags"]} == taught
        assert sorted(name for row in export if "waiting" in row for name in row["tags"]) == model.waiting()


def test_the_index_holds_what_the_user_expects(tmp_path):
    template = Index(tmp_path / "template", encoder="classic")
    template.add(Document("x", picture_bytes(name, edited)) for name in PICTURES for edited in (0, 1))
    template.remove("x")
    sequences, own_seed = (int(os.environ.get(f"SIGHTWORD_{name}", 6)) for name in ("SEQUENCES", "SEED"))
    machine = seed(own_seed)(lambda: Machine(template.path))
    run_state_machine_as_test(machine, settings=settings(max_examples=sequences, stateful_step_count=25))
