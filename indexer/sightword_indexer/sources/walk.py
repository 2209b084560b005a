"""Walking a folder, so that each file is met once, and under its own name where it has one in the index."""

import os
from collections import deque
from collections.abc import Iterator

from sightword_engine.errors import UnreadableError
from sightword_engine.io.files import extension
from sightword_engine.store import catalog, snapshot
from sightword_engine.store.sources import Source, lies_in, real_place
from sightword_engine.store.stamps import inode
from sightword_indexer.sources.excludes import Excludes, is_hidden, lies_hidden
from sightword_indexer.sources.listing import Listing, places_of


def walk(listing: Listing) -> Iterator[tuple[str, list[str]]]:
    """Each folder, with its files."""
    return _Walk(listing).folders()


class _Walk:
    def __init__(self, listing: Listing) -> None:
        self._listing, self._root, self._excludes = listing, listing.source.root, Excludes(listing)
        self._real_root = real_place(self._root, is_folder=True)
        self._claimed: dict[str, Source] = {
            place: source
            for source, state in listing.others.items()
            if source.kind != "manifest" and listing.source.kind == "folder"
            for place in (source.real, *state.links.values())
            if not lies_in(self._real_root, place)
        }
        self._inner = {place: source for place, source in self._claimed.items() if place == source.real}
        self._waiting, self._linked = deque([("", self._real_root)]), deque[tuple[str, str]]()
        self._seen: set[str] = set()

    def folders(self) -> Iterator[tuple[str, list[str]]]:
        """Links to folders are followed last."""
        while self._waiting or self._linked:
            is_link = not self._waiting
            prefix, real = (self._waiting or self._linked).popleft()
            identity = inode(self._root + prefix) or real
            if (
                identity in self._seen
                or (is_link and not self._follows(prefix, real))
                or self._is_claimed(prefix, real)
            ):
                self._listing.passed_over.add(prefix)
                continue
            self._seen.add(identity)
            try:
                children = {child.name: child for child in os.scandir(self._root + prefix)}
            except OSError as error:
                failure = UnreadableError(self._root + prefix, f"{error.strerror}; check the folder's permissions")
                self._listing.failures.append(failure)
                self._listing.unseen[prefix] = failure
                continue
            if prefix and not children:
                self._listing.empty_folders.append(prefix)
            if not (catalog.FILE in children and snapshot.FOLDER in children):  # an index
                yield prefix, [name for name in sorted(children) if self._is_read(prefix, real, children[name])]
        self._listing.state.excluded = self._excludes.named()

    def _is_read(self, prefix: str, real_folder: str, child: os.DirEntry[str]) -> bool:
        """A folder is not, and waits for its turn."""
        name, real, is_plain = prefix + child.name, real_folder + child.name, child.is_file(follow_symlinks=False)
        is_folder = not is_plain and os.path.isdir(child.path)
        if is_hidden(child.name, is_folder=is_folder):
            return False
        if self._excludes.leave_out(name, child):
            self._listing.passed_over.update([name, name + os.sep])
            for source in (
                source for place, source in self._inner.items() if lies_in(place, real + os.sep * is_folder)
            ):
                self._listing.say_once(
                    f"{source} is excluded here, but stays searchable as a source of its own. "
                    f"To drop it: sightword remove --source {source}"
                )
            return False
        if is_folder:
            target = real_place(child.path, is_folder=True)
            (self._waiting if target == real + os.sep else self._linked).append((name + os.sep, target))
            return False
        if not (is_plain or os.path.exists(child.path)):
            self._listing.unseen[name + os.sep] = UnreadableError(child.path, "the link leads nowhere; mount its drive")
            return True
        target = real if is_plain else os.path.realpath(real)
        if (target == real or self._follows(name, target)) and not self._is_claimed(name, target):
            return True
        self._listing.passed_over.add(name)
        return False

    def _follows(self, name: str, target: str) -> bool:
        """Not a link to what is excluded or met anyway, nor to a folder above the source, with all its neighbours."""
        shared = max((place for place in places_of(target) if lies_in(self._real_root, place)), key=len)
        if lies_in(self._real_root, target) or self._excludes.cover(target.removeprefix(shared)):
            return False
        if lies_in(target, self._real_root):
            is_another_kind = not name.endswith(os.sep) and extension(name) != extension(target)
            return is_another_kind or lies_hidden(target.removeprefix(self._real_root))
        if self._is_claimed(name, target) or not {*self._listing.state.links.values()}.isdisjoint(places_of(target)):
            return False
        self._listing.state.links[name] = target
        return True

    def _is_claimed(self, name: str, real: str) -> bool:
        """Whether it belongs to another source."""
        for place, source in self._claimed.items() if real in self._claimed or real != self._real_root + name else ():
            if lies_in(real, place):
                self._listing.say_once(f"{self._root}{name} is left to the source {source}, and to its excludes.")
                return True
        return False
