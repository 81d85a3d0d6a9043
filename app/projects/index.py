"""A project's passages in SQLite, found by their words and by their vectors. It is only a cache."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from app.projects.passages import Passage
from app.projects.sqlite import Database
from app.projects.words import spaced, words_in

Vectors = NDArray[np.float32]

# Raise it also when passages or their words are made in another way: the index is then rebuilt.
_VERSION = 2
_SCHEMA = """
    CREATE TABLE files (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL, stamp TEXT NOT NULL,
        passages INTEGER NOT NULL DEFAULT 0, characters INTEGER NOT NULL DEFAULT 0,
        note TEXT NOT NULL DEFAULT '', embedded INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX unembedded ON files (id) WHERE embedded < passages;
    -- A file's passages have consecutive ids, and no id is used twice.
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL, text TEXT NOT NULL,
        page INTEGER, heading TEXT NOT NULL, line INTEGER, header TEXT NOT NULL
    );
    CREATE INDEX passages_by_file ON passages (file);
    CREATE VIRTUAL TABLE words USING fts5 (
        text, content='', tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
    );
    -- A row holds those of some consecutive passages, since a search reads every row.
    CREATE TABLE vectors (first INTEGER PRIMARY KEY, file INTEGER NOT NULL, data BLOB NOT NULL);
    CREATE INDEX vectors_by_file ON vectors (file);
    CREATE TABLE scans (file INTEGER NOT NULL, page INTEGER NOT NULL, PRIMARY KEY (file, page));
    CREATE TABLE embedder (name TEXT NOT NULL, width INTEGER NOT NULL);
    INSERT INTO embedder VALUES ('', 0)
"""
_PASSAGES = """
    SELECT passages.id, name, key, text, page, heading, line, header
    FROM passages JOIN files ON files.id = file
"""
_SCAN = "This page is a scan, and is given as a picture."
_RAREST_WORDS = 24  # of a query, which are all that it is searched by
_COMMON = 3000  # passages. A word in more says little, and takes long to rank.
_SCANNED_ROWS = 32  # few enough to stay in the cache


@dataclass(frozen=True)
class IndexTotals:
    files: int = 0  # that have text
    passages: int = 0
    characters: int = 0
    embedded: int = 0
    embedder: str = ""  # the model that made the vectors
    revision: tuple[int, int] = (0, 0)  # changes whenever the text does


class PassageIndex:
    """Any thread may call it. A second one on the same file reads while this one writes."""

    def __init__(self, path: Path | None) -> None:
        self._database = Database(path, _SCHEMA, _VERSION, "it is being made again, so try later")
        self.close = self._database.close

    @property
    def is_damaged(self) -> bool:
        return self._database.is_damaged

    # Reading

    def totals(self) -> IndexTotals:
        sums = "SELECT count(*), total(passages), total(characters), total(embedded) FROM files"
        with self._database.transaction() as connection:
            counts = connection.execute(f"{sums} WHERE passages").fetchone()
            (last,) = connection.execute("SELECT max(id) FROM passages").fetchone()
            (embedder,) = connection.execute("SELECT name FROM embedder").fetchone()
        files, passages, characters, embedded = map(int, counts)
        return IndexTotals(files, passages, characters, embedded, embedder, (passages, last or 0))

    def stamps(self) -> dict[str, str]:
        with self._database.transaction() as connection:
            return dict(connection.execute("SELECT key, stamp FROM files"))

    def notes(self) -> list[str]:
        """On the files that could not be read, or not wholly."""
        with self._database.transaction() as connection:
            select = "SELECT note FROM files WHERE note != '' ORDER BY name"
            return [note for (note,) in connection.execute(select)]

    def everything(self) -> list[Passage]:
        with self._database.transaction() as connection:
            return [*_read(connection, "ORDER BY name, key, passages.id").values()]

    def scans(self) -> list[Passage]:
        """The pages that have no text."""
        select = "SELECT name, key, ?, page FROM scans JOIN files ON id = file ORDER BY 1, 2, 4"
        with self._database.transaction() as connection:
            return [Passage(*fields) for fields in connection.execute(select, [_SCAN])]

    def passages(self, ids: Sequence[int]) -> list[Passage]:
        """Without those that have been dropped meanwhile."""
        with self._database.transaction() as connection:
            found = _read(connection, f"WHERE passages.id IN ({','.join('?' * len(ids))})", *ids)
        return [found[each] for each in ids if each in found]

    def by_words(self, query: str, count: int) -> list[int]:
        """The best first, by BM25."""
        words = [f'"{each}"' for each in words_in(query)]
        matching = "SELECT rowid FROM words WHERE words MATCH ?"
        with self._database.transaction() as connection:
            counting = f"SELECT count(*) FROM ({matching} LIMIT {_COMMON})"
            uses = {each: connection.execute(counting, [each]).fetchone()[0] for each in words}
            known = sorted(filter(uses.get, words), key=uses.__getitem__)[:_RAREST_WORDS]
            if not known:
                return []
            rare = [each for each in known if uses[each] < _COMMON]
            match = " OR ".join(rare or sorted(known, key=len)[-3:])
            ranked = connection.execute(f"{matching} ORDER BY rank LIMIT ?", [match, count])
            return [each for (each,) in ranked]

    def by_meaning(self, embedder: str, query: Vectors, count: int) -> list[int]:
        """The nearest first. It compares every vector, about a thousand at a time."""
        layout, parts = _layout(len(query)), []
        runs: list[tuple[int, int]] = []
        with self._database.transaction() as connection:
            if connection.execute("SELECT * FROM embedder").fetchone() != (embedder, len(query)):
                return []
            rows = connection.execute("SELECT first, data FROM vectors")
            while some := rows.fetchmany(_SCANNED_ROWS):
                stored = np.frombuffer(b"".join(data for _, data in some), layout)
                # Not by BLAS, whose threads would spin against the reranker's.
                parts.append(np.einsum("pd,d->p", stored["codes"], query) * stored["scale"])
                runs += ((first, len(data) // layout.itemsize) for first, data in some)
        if not runs:
            return []
        scores, (firsts, sizes) = np.concatenate(parts), np.array(runs).T
        ids = (firsts - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(len(scores))
        return [int(each) for each in ids[np.argsort(-scores)[:count]]]

    # Writing

    def drop(self, key: str) -> None:
        with self._database.transaction(writes=True) as connection:
            _drop(connection, key)

    def put(
        self,
        key: str,
        name: str,
        stamp: str,
        passages: Iterable[Passage] = (),
        note: Callable[[], str] = str,
        scans: Iterable[int] = (),
    ) -> None:
        """In place of what the file had, or if `passages` raises, not at all.

        `note` and `scans` are read after those.
        """
        with self._database.transaction(writes=True) as connection:
            _drop(connection, key)
            insert = "INSERT INTO files (key, name, stamp) VALUES (?, ?, ?)"
            file = connection.execute(insert, [key, name, stamp]).lastrowid
            count = characters = 0
            for each in passages:
                values = file, each.text, each.page, each.heading, each.line, each.header
                row = connection.execute("INSERT INTO passages VALUES (NULL,?,?,?,?,?,?)", values)
                words = row.lastrowid, spaced(each.searched)
                connection.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", words)
                count, characters = count + 1, characters + len(each.text)
            connection.executemany("INSERT INTO scans VALUES (?, ?)", ((file, x) for x in scans))
            update = "UPDATE files SET passages = ?, characters = ?, note = ? WHERE id = ?"
            connection.execute(update, [count, characters, note(), file])

    def embed_some(
        self, embedder: str, width: int, embed: Callable[[list[Passage]], Vectors], count: int
    ) -> int:
        """Give vectors to so many passages that lack them. Returns how many there were."""
        with self._database.transaction(writes=True) as connection:
            renamed = "UPDATE embedder SET name = ?1, width = ?2 WHERE (name, width) != (?1, ?2)"
            if connection.execute(renamed, [embedder, width]).rowcount:
                connection.execute("DELETE FROM vectors")
                connection.execute("UPDATE files SET embedded = 0")
            runs = list(_unembedded(connection, count))
            if not runs:
                return 0
            vectors = _quantised(embed([x for _, run in runs for x in run.values()]))
            for file, run in runs:
                own, vectors = vectors[: len(run)], vectors[len(run) :]
                row = min(run), file, own.tobytes()
                connection.execute("INSERT INTO vectors VALUES (?, ?, ?)", row)
                update = "UPDATE files SET embedded = embedded + ? WHERE id = ?"
                connection.execute(update, [len(run), file])
        return sum(len(run) for _, run in runs)


def _read(connection: sqlite3.Connection, clause: str, *values: object) -> dict[int, Passage]:
    rows = connection.execute(f"{_PASSAGES} {clause}", values)
    return {number: Passage(*fields) for number, *fields in rows}


def _drop(connection: sqlite3.Connection, key: str) -> None:
    for (file,) in connection.execute("SELECT id FROM files WHERE key = ?", [key]).fetchall():
        # The index of words keeps no text, so it must be told which words to forget.
        for number, *fields in connection.execute(f"{_PASSAGES} WHERE file = ?", [file]):
            words = number, spaced(Passage(*fields).searched)
            connection.execute(
                "INSERT INTO words (words, rowid, text) VALUES ('delete',?,?)", words
            )
        for table in ("passages", "vectors", "scans"):
            connection.execute(f"DELETE FROM {table} WHERE file = ?", [file])
        connection.execute("DELETE FROM files WHERE id = ?", [file])


def _unembedded(
    connection: sqlite3.Connection, count: int
) -> Iterator[tuple[int, dict[int, Passage]]]:
    select = """
        SELECT id, embedded + (SELECT min(id) FROM passages WHERE file = files.id)
        FROM files WHERE embedded < passages LIMIT ?
    """
    for file, first in connection.execute(select, [count]).fetchall():
        clause = "WHERE file = ? AND passages.id >= ? ORDER BY passages.id LIMIT ?"
        if run := _read(connection, clause, file, first, count):
            count -= len(run)
            yield file, run


def _layout(width: int) -> np.dtype[np.void]:
    """A byte for each value, since a search reads them all."""
    return np.dtype([("scale", "<f4"), ("codes", "i1", width)])


def _quantised(vectors: Vectors) -> NDArray[np.void]:
    stored = np.empty(len(vectors), _layout(vectors.shape[1]))
    stored["scale"] = np.abs(vectors).max(axis=1).clip(1e-12) / 127
    stored["codes"] = np.rint(vectors / stored["scale"][:, None])
    return stored
