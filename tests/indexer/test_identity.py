"""Tags, removals and excludes stay with their files."""

import os
import shutil
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from conftest import drawing, fill, ids, json_lines, names, sightword, write_rows
from sightword import Document, Index, SightwordError
from sightword_engine.io.pictures import PictureData
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.marks import Identity
from sightword_indexer.train import labels

NOTE = "Tea is brewed from leaves in hot water, and is best drunk slowly from a warm cup beside an open window."


@pytest.fixture
def photos(tmp_path):
    files = {"0.png": drawing("14"), "sub/1.png": drawing("15"), "sub/2.png": drawing("01")}
    return fill(tmp_path / "P", files | {"sub/tax.txt": "secret", "note.txt": NOTE})


@pytest.fixture
def quick(tmp_path):
    return Index(tmp_path / "quick", encoder="classic")


def held(index):
    return sorted(names([*index.search(kind="bare", top=99), *index.search(kind="text", top=99)]))


def tagged(index, name="Bella"):
    return sorted(ids(index.search(tags=name)))


def retouch(path):
    Image.open(path).convert("RGB").point(lambda value: min(value + 6, 255)).save(path)


def test_a_link_does_not_lead_around_an_exclude(quick, tmp_path):
    folder = fill(tmp_path / "D", {"private/a.txt": "secret", "private/in/b.txt": "secret", "open.txt": "x"})
    outside = fill(tmp_path / "elsewhere", {"private/c.txt": "secret", "public/d.txt": "y"})
    targets = ["private", "private/in", outside / "private", outside / "public"]
    for name, target in zip(["shortcut", "deeper", "theirs", "shared"], targets, strict=True):
        (folder / name).symlink_to(target)
    (folder / "alias.txt").symlink_to("private/a.txt")
    (folder / "again.txt").symlink_to("open.txt")
    (note,) = quick.sync(folder, exclude="private").notes
    assert held(quick) == ["d.txt", "open.txt"]
    assert str(outside / "public") in note
    assert (list(quick.status().links), quick.sync(folder).notes) == ([f"{folder}/shared/"], [])


def test_what_was_excluded_by_name_stays_out_when_it_is_renamed(quick, tmp_path):
    folder = fill(tmp_path / "D", {"Tax [2020]/a.txt": "secret", "b.txt": "secret", "c.bak.txt": "x", "d.txt": "y"})
    quick.sync(folder, exclude=["Tax [2020]", "b.txt", "*.bak.txt"])
    for old, new in ("Tax [2020]", "Money"), ("b.txt", "e.txt"), ("c.bak.txt", "c.txt"):
        (folder / old).rename(folder / new)
    assert len(quick.sync(folder).notes) == 2
    (folder / "Money/a.txt").rename(folder / "a.txt")  # to take a file out of the folder is to publish it
    assert (quick.sync(folder).notes, held(quick)) == ([], ["a.txt", "c.txt", "d.txt"])
    assert quick.sync(folder, exclude=[]).added == 1


def test_excluding_most_of_a_source_needs_no_force(quick, tmp_path):
    quick.sync(folder := fill(tmp_path / "D", {f"private/{n}.txt": "secret" for n in range(12)} | {"a.txt": "x"}))
    assert quick.sync(folder, exclude="private").removed == 12


@pytest.mark.parametrize("is_removed_first", [False, True])
def test_an_outer_source_keeps_what_was_said_of_an_inner_one(index, photos, is_removed_first):
    index.sync(photos / "sub", exclude="tax.txt")
    index.remove(str(photos / "sub/1.png"))
    index.tag(str(photos / "sub/2.png"), "Bella")
    if is_removed_first:
        index.remove_source(photos / "sub")
    index.sync(photos)
    index.sync(fill(photos, {"tax.txt": "open", "x.txt": "x"}), exclude="x.txt")
    assert (held(index), tagged(index)) == (["0.png", "2.png", "note.txt", "tax.txt"], [str(photos / "sub/2.png")])
    assert index.status().sources == {str(photos): 4}


def test_a_folder_within_a_source_is_synced_as_a_part_of_it(index, photos):
    index.sync(photos)
    fill(photos, {"new.txt": "not asked for", "sub/new.png": drawing("03")})
    report = index.sync(photos / "sub", exclude="tax.txt")
    assert (report.added, report.removed, list(index.status().sources)) == (1, 1, [str(photos)])
    assert (index.sync(photos).added, index.remove_source(photos / "sub")) == (1, 3)


@pytest.mark.parametrize("order", [1, -1])
def test_a_folder_that_two_sources_reach_is_indexed_once(index, photos, tmp_path, order):
    (other := fill(tmp_path / "Q", {"q.txt": "x"})).joinpath("link").symlink_to(photos / "sub")
    for source in [photos, other][::order] * 2:
        index.sync(source)
    assert held(index) == ["0.png", "1.png", "2.png", "note.txt", "q.txt", "tax.txt"]
    assert index.remove([index.id_of(path / "1.png") for path in (photos / "sub", other / "link")]) == 1


def test_a_removed_file_stays_out_wherever_it_goes(index, photos, tmp_path):
    index.sync(photos)
    index.remove([photos / "0.png", photos / "note.txt"])
    retouch((photos / "0.png").rename(photos / "sub/renamed.png"))
    shutil.copy(photos / "note.txt", photos / "copy.txt")
    fill(photos, {"page.md": "![](sub/renamed.png)"})
    (tmp_path / "link").symlink_to(photos)
    for source in (photos, tmp_path / "link/sub", shutil.copytree(photos / "sub", tmp_path / "copy")):
        assert index.sync(source).left_out
    assert not {"renamed.png", "note.txt", "copy.txt"} & set(names(index.search("a sailing boat, tea", top=99)))
    assert index.get(str(photos / "page.md")).pictures == []
    assert (index.sync(tmp_path / "copy", restore=True).added, index.sync(tmp_path / "copy").removed) == (1, 0)
    assert len(index.status().removed) == 3


def test_to_remove_a_duplicate_is_not_to_remove_both(index, photos):
    index.sync(fill(photos, {"twin.png": drawing("14")}))
    index.remove(str(photos / "0.png"))
    for old, new in ("twin.png", "kept.png"), ("0.png", "twin.png"), ("kept.png", "sub/0.png"):
        (photos / old).rename(photos / new)
        index.sync(photos)
    assert (index.status().removed, bool(index.get(str(photos / "sub/0.png")))) == ([str(photos / "twin.png")], True)


def test_another_file_may_take_the_name_of_a_removed_one(index, photos):
    index.sync(photos)
    index.remove([photos / "0.png", photos / "note.txt"])
    for name in ("0.png", "note.txt"):
        (photos / name).unlink()
    assert "not found" in index.sync(photos).notes[0]
    assert index.sync(fill(photos, {"0.png": drawing("03"), "note.txt": "Buy lentils"})).added == 2


def test_a_removed_row_says_nothing_of_the_rows_that_share_its_picture(index, photos):
    rows = [{"id": size, "image": "0.png", "text": "A boat", "size": size} for size in "SML"]
    index.sync(manifest := write_rows(photos / "m.jsonl", rows[:2]))
    index.remove("S")
    index.sync(write_rows(manifest, [rows[0] | {"text": "changed"}, *rows[1:]]))
    assert sorted(ids(index.search("boat"))) == ["L", "M"]


def test_a_tag_stays_when_a_page_shows_the_picture(index, photos, tmp_path):
    index.sync(photos)
    index.tag(str(photos / "0.png"), "Bella")
    index.sync(fill(photos, {"page.md": "Sailing\n\n![](0.png)"}))
    assert tagged(index) == [str(photos / "0.png")]
    other = Index(tmp_path / "other", encoder="classic")
    other.sync(copy := shutil.copytree(photos, tmp_path / "copy"))
    assert (other.import_tags(index.export_tags()), tagged(other)) == (1, [str(copy / "0.png")])
    index.remove(str(photos / "0.png"))
    assert index.get(str(photos / "page.md")).pictures == []


def test_a_tag_follows_a_file_that_was_moved_and_edited(index, photos):
    index.sync(photos)
    index.tag([photos / "sub/1.png", photos / "note.txt"], "Bella")
    retouch((photos / "sub").rename(photos / "moved") / "1.png")
    (photos / "note.txt").rename(photos / "tea.txt").write_text(f"{NOTE} Or iced.")
    index.sync(photos)
    assert tagged(index) == [str(photos / "moved/1.png"), str(photos / "tea.txt")]


def test_a_tag_that_cannot_follow_is_reported_and_exported(index, photos, tmp_path):
    index.sync(photos)
    index.tag(lost := str(photos / "0.png"), "Bella")
    (photos / "0.png").rename(tmp_path / "0.png")
    said = [
        sightword(*command, "--index", index.path) for command in (["index", photos], ["status"], ["tag", "--export"])
    ]
    assert f"Bella is waiting for what is not in the index now: {lost}" in said[0].stderr
    assert f"the tag Bella, for {lost}" in said[1].stdout
    (other := Index(tmp_path / "other", encoder="classic")).sync(photos)
    other.import_tags(json_lines(said[2]))
    other.sync(fill(tmp_path / "later", {"found.png": drawing("14")}))
    assert names(other.search(tags="Bella")) == ["found.png"]
    assert (index.untag(lost, "Bella"), index.export_tags()) == (1, [])


@pytest.mark.parametrize("keys", [["id", "tags", "content", "size"], ["id", "tags"]], ids=["with content", "by path"])
def test_an_export_imports_into_a_copy_of_the_folder(index, quick, photos, tmp_path, keys):
    index.sync(photos)
    index.tag([photos / "0.png", photos / "sub/1.png", photos / "note.txt"], "Bella")
    export = write_rows(tmp_path / "tags.jsonl", [{key: row[key] for key in keys} for row in index.export_tags()])
    (copy := shutil.copytree(photos, tmp_path / "far/away")).joinpath("0.png").unlink()
    quick.sync(copy)
    assert sightword("tag", "--import", export, "--index", quick.path).stdout == "Tagged 2. Waiting 1.\n"
    assert tagged(quick) == [str(copy / "note.txt"), str(copy / "sub/1.png")]


def test_copies_of_an_unplugged_source_are_not_that_source(quick, tmp_path):
    folder = fill(tmp_path / "P", {f"{n}.txt": f"text {n}" for n in range(11)})
    quick.sync(folder)
    quick.tag(str(folder / "0.txt"), "Bella")
    best = shutil.copytree(folder, tmp_path / "Best", ignore=shutil.ignore_patterns("[6-9].txt", "10.txt"))
    folder.rename(tmp_path / "away")
    report = quick.sync(best)
    assert (report.added, report.removed, len(quick), tagged(quick)) == (6, 0, 17, [str(folder / "0.txt")])
    assert ("sightword move" in report.notes[0], quick.status().missing) == (True, [str(folder)])
    quick.move_source(folder, best)
    assert (len(quick), tagged(quick)) == (6, [str(best / "0.txt")])


def test_after_learn_a_removed_source_leaves_no_trace(quick, tmp_path):
    quick.add(Document("other", text="boat"))
    quick.sync(folder := fill(tmp_path / "Xylquor", {"a.txt": "one", "b.txt": "two", "bad.png": ""}), exclude="ylquor")
    quick.tag(str(folder / "a.txt"), "Xylquor")
    quick.remove(str(folder / "b.txt"))
    quick.remove_source(folder)
    quick.learn()
    assert [path for path in quick.path.rglob("*") if path.is_file() and b"ylquor" in path.read_bytes()] == []


def test_an_update_merges_fields_and_keeps_own_tags_apart_from_taught_ones(index, photos):
    fields = {"price": 2, "colour": "red", "size": {"width": 1, "height": 2}}
    index.add(Document("a", photos / "0.png", tags=["Bella"], fields=fields))
    index.tag("a", "Bella")
    shutil.rmtree(photos)
    index.update("a", title="Boat", fields={"price": 1.99, "colour": None, "size": {"width": 3}})
    index.untag(None, "Bella")
    merged = {"price": 1.99, "size": {"width": 3, "height": 2}}
    assert index.get("a") == Document("a", str(photos / "0.png"), "Boat", "", ["Bella"], merged)
    with pytest.raises(SightwordError, match="no 'titel'"):
        index.update("a", titel="x")


def test_a_bad_row_holds_back_only_its_own_document_or_says_why_it_holds_back_more(quick, tmp_path):
    rows = [{"id": id, "text": id} for id in "abcd"]
    quick.sync(manifest := write_rows(tmp_path / "m.jsonl", rows))
    assert quick.sync(write_rows(manifest, [{"id": "a", "text": {}}, *rows[2:]])).removed == 1
    report = quick.sync(write_rows(manifest, ["nonsense", rows[0], rows[3]]))
    assert (len(quick), report.notes[0].startswith("1 document was not found, and is kept")) == (3, True)
    assert "line 1" in report.notes[0]


def test_a_manifest_that_reaches_out_of_its_folder_is_noted(index, photos):
    (note,) = index.sync(write_rows(photos / "sub/m.jsonl", [{"image": "../0.png"}, {"image": "1.png"}])).notes
    assert note.endswith(f"outside its folder: 1, such as {photos / '0.png'}")


def test_a_taught_name_is_learned_however_many_tags_there_are(index, monkeypatch):
    monkeypatch.setitem(labels.MAX_WORDS, labels.Origin.TAG, 2)
    index.add(Document(name, drawing(name), tags=["one", "two", "three"]) for name in ("01", "03", "14"))
    index.tag("01", "Wug")
    assert sorted(entry.word for entry in index.dictionary()) == ["Wug", "one", "three"]


def test_a_drive_without_inodes_loses_no_folder(quick, tmp_path, monkeypatch):
    def without_inode(*arguments, stat=os.stat, **options):
        kind, (numbers, more) = stat(*arguments, **options).__reduce__()
        return kind((numbers[0], 0, *numbers[2:]), more)

    folder = fill(tmp_path / "D", {"a/1.txt": "x", "b/2.txt": "y"})
    (folder / "a/loop").symlink_to(folder)
    monkeypatch.setattr(os, "stat", without_inode)
    assert (Path(folder).stat().st_ino, quick.sync(folder).added) == (0, 2)


@pytest.fixture
def papers(tmp_path):
    return fill(tmp_path / "P", {"a.txt": NOTE, "c.txt": "cc", "s/b.txt": "b", "s/tax1.txt": "secret"})


@pytest.mark.parametrize("named, glob", [("s", "tax*"), ("", "/s/tax*"), ("", "s/tax*")])
@pytest.mark.parametrize(
    "moves", [["P/s P/t"], ["P/s Q/t"], ["P Q/P"], ["P N/P"], ["P N", "N/s N/t"], ["P Q/P", "Q/P/s Q/t"]], ids=str
)
def test_excludes_follow_the_folder_that_they_were_given_for(quick, papers, tmp_path, named, glob, moves):
    quick.sync(papers / named, exclude=glob)
    quick.sync(papers)
    quick.sync(fill(tmp_path / "Q", {"q.txt": "q"}))
    quick.tag(str(papers / "s/b.txt"), "Bella")
    for move in moves:
        os.renames(*(tmp_path / name for name in move.split()))
    sources = [tmp_path / name for name in "PQN" if (tmp_path / name).exists()]
    assert sum(len(quick.sync(source).notes) for source in sources)
    assert (held(quick), quick.status().missing) == (["a.txt", "b.txt", "c.txt", "q.txt"], [])
    assert tagged(quick) == [str(next(tmp_path.rglob("b.txt")))]
    assert not any(quick.sync(source).notes for source in sources)


@pytest.mark.parametrize("place, copy", [("All/bk", shutil.copy2), ("All", shutil.copy)])
def test_a_likeness_of_a_vanished_source_takes_only_its_options(quick, papers, tmp_path, place, copy):
    quick.sync(papers, exclude="/s/tax*")
    quick.tag(str(papers / "a.txt"), "Bella")
    new = shutil.copytree(papers, tmp_path / place, copy_function=copy)
    papers.rename(tmp_path / "unplugged")
    (note,) = quick.sync(tmp_path / "All").notes
    assert (note.endswith(f"sightword move {papers} {new}"), tagged(quick)) == (True, [str(papers / "a.txt")])
    quick.move_source(papers, new)
    assert (quick.sync(tmp_path / "All").notes, held(quick)) == ([], ["a.txt", "b.txt", "c.txt"])
    assert (tagged(quick), quick.status().sources) == ([str(new / "a.txt")], {str(tmp_path / "All"): 3})


def test_a_source_that_was_moved_with_its_dates_is_followed(quick, papers, tmp_path):
    quick.sync(papers, exclude="tax*")
    new = shutil.copytree(papers, tmp_path / "N")
    shutil.rmtree(papers)
    assert (quick.sync(new).added, quick.status().sources) == (0, {str(new): 3})


@pytest.mark.parametrize("is_moved", [False, True])
def test_the_excludes_of_a_removed_source_still_hold(quick, papers, tmp_path, is_moved):
    quick.sync(papers, exclude="/s/tax*")
    quick.remove_source(papers)
    assert quick.sync(papers.rename(tmp_path / "Q") if is_moved else papers / "s").notes
    assert {"b.txt", "tax1.txt"} & set(held(quick)) == {"b.txt"}


def test_a_source_within_an_excluded_folder_is_named_once(quick, papers):
    quick.sync(papers / "s")
    assert f"remove --source {papers / 's'}" in quick.sync(papers, exclude="s").notes[0]
    assert quick.sync(papers).notes == []


def test_a_link_into_another_source_is_named_once(quick, papers, tmp_path):
    quick.sync(papers, exclude="s")
    (other := fill(tmp_path / "Q", {"q.txt": "q"})).joinpath("link").symlink_to(papers / "s")
    assert [len(quick.sync(other).notes) for _ in range(2)] == [1, 0]


def test_marks_follow_a_file_that_had_changed_since_the_sync(quick, papers):
    quick.sync(papers)
    os.utime(papers / "c.txt", (1, 1))
    (papers / "a.txt").write_text(f"{NOTE} Or iced.")
    quick.remove(str(papers / "c.txt"))
    quick.tag(str(papers / "a.txt"), "Bella")
    for old, new in ("a.txt", "y.txt"), ("c.txt", "z.txt"):
        (papers / old).rename(papers / new)
    assert (quick.sync(papers).left_out, tagged(quick)) == (1, [str(papers / "y.txt")])


def test_an_excluded_file_is_followed_or_said_to_be_lost(quick, papers):
    quick.sync(papers, exclude="tax1.txt")
    (moved := (papers / "s/tax1.txt").rename(papers / "2024.txt")).write_text("secret, and more")
    assert (quick.sync(papers).added, quick.status().moved_excludes) == (0, {str(moved): "tax1.txt"})
    moved.rename(papers / "2025.txt").write_text("all new")
    assert [len(quick.sync(papers).notes) for _ in range(2)] == [1, 0]
    assert f"Excluded   {moved}, which cannot be found" in sightword("status", "--index", quick.path).stdout


def test_another_folder_may_take_the_name_of_one_that_stayed_out(quick, papers):
    quick.sync(papers, exclude="s")
    moved = (papers / "s").rename(papers / "2021")
    quick.sync(papers)
    shutil.rmtree(moved)
    assert quick.sync(fill(papers, {"2021/new.txt": "new"})).added == 1


def test_an_empty_exclude_frees_parts_and_what_has_moved_in(quick, papers, tmp_path):
    quick.sync(other := fill(tmp_path / "Q", {"q.txt": "q", "private/p.txt": "secret"}), exclude="private")
    quick.sync(papers / "s", exclude="tax*")
    quick.sync(papers)
    (other / "private").rename(papers / "p")
    assert [len(quick.sync(papers).notes) for _ in range(2)] == [1, 0]
    assert (quick.sync(papers, exclude="").added, quick.sync(papers).removed) == (2, 0)


def test_a_page_of_another_source_does_not_bring_a_removed_picture_back(index, photos):
    index.sync(photos / "0.png")
    index.remove(str(photos / "0.png"))
    index.sync(page := fill(photos, {"page.md": "Sailing ![](0.png)"}) / "page.md")
    assert index.get(str(page)).pictures == []


def test_a_removal_of_an_earlier_release_follows_to_another_source(quick, papers, tmp_path):
    quick.sync(papers)
    quick.remove(str(papers / "c.txt"))
    with closing(Catalog(quick.path)) as catalog:  # as it is migrated
        (mark,) = catalog.marks.all()
        catalog.marks.delete(mark)
        catalog.marks.put(mark._replace(identity=Identity(stamp=mark.identity.stamp)))
        catalog.commit()
    os.renames(papers / "c.txt", tmp_path / "Q/c.txt")
    assert quick.sync(tmp_path / "Q").left_out == 1


def test_a_removed_row_stays_out_after_its_id_was_used_again(quick, tmp_path):
    quick.sync(manifest := write_rows(tmp_path / "m.jsonl", [{"id": id, "text": id} for id in "ab"]))
    quick.remove("b")
    quick.add(Document("b", text="mine"))
    assert (quick.remove("b"), quick.sync(manifest).left_out) == (1, 1)


def test_the_tags_of_a_removed_source_wait_for_it_and_not_for_a_copy(quick, papers, tmp_path):
    quick.sync(papers)
    quick.tag(str(papers / "a.txt"), "Bella")
    quick.remove_source(papers)
    for source in (fill(tmp_path / "Q", {"copy.txt": NOTE}), papers):
        quick.sync(source)
    assert tagged(quick) == [str(papers / "a.txt")]


@pytest.mark.parametrize("learns", [False, True])
def test_a_removed_part_keeps_what_was_said_of_it_until_learn(quick, papers, learns):
    quick.sync(papers)
    quick.sync(papers / "s", exclude="tax*")
    quick.tag(str(papers / "s/b.txt"), "Bella")
    quick.remove_source(papers / "s")
    if learns:
        quick.learn()
    assert (quick.sync(papers / "s").added, len(quick.export_tags())) == ((2, 0) if learns else (1, 1))
    assert (list(quick.status().sources), quick.status().waiting) == ([str(papers)], {})


def test_tags_that_were_imported_before_a_sync_go_by_path_too(quick, papers):
    quick.add(Document("other", text="boat"))
    quick.import_tags([{"id": "/far/P/s/b.txt", "tags": ["Bella"], "content": "0" * 32, "size": 99}])
    quick.sync(fill(papers, {"t/b.txt": "another"}))
    assert tagged(quick) == [str(papers / "s/b.txt")]


def test_files_of_one_size_are_read_once_however_many_marks_there_are(quick, tmp_path, monkeypatch):
    quick.sync(folder := fill(tmp_path / "D", {f"{n}.txt": f"note {n}" for n in range(10, 50)}))
    quick.tag(lost := [folder / f"{n}.txt" for n in range(10, 20)], "Bella")
    for path in lost:
        path.unlink()
    read, digest = [], PictureData.digest
    monkeypatch.setattr(PictureData, "digest", lambda data: read.append(data) or digest(data))
    export = quick.export_tags()
    for step in (
        lambda: quick.sync(folder),
        lambda: quick.import_tags(export),
        lambda: quick.remove([folder / f"{n}.txt" for n in range(20, 30)]),
    ):
        read.clear()
        step()
        assert 0 < len(read) <= 40


def test_identical_files_are_not_compared_pair_by_pair(quick, tmp_path):
    quick.sync(folder := fill(tmp_path / "D", {f"a/{n}.txt": "same" for n in range(300)}))
    quick.remove(str(folder / "a/7.txt"))
    (folder / "a").rename(folder / "b")
    tracemalloc.start()
    quick.sync(folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (quick.status().removed, peak < 8e6) == ([str(folder / "b/7.txt")], True), peak


@pytest.mark.parametrize("named", ["", "page.md"])
def test_a_picture_within_a_page_can_be_removed_or_tagged(index, photos, named):
    index.sync(fill(photos, {"page.md": "Sailing ![](0.png) ![](sub/1.png)"}) / named)
    sightword("remove", photos / "0.png", "--index", index.path)
    index.tag(index.id_of(picture := str(photos / "sub/1.png")), "Bella")
    for _ in range(2):
        assert (tagged(index), index.get(str(photos / "page.md")).pictures) == ([picture], [picture])
        assert index.sync(photos / named).notes == []
