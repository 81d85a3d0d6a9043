"""Looks for what should be gone in every byte of the data folder."""

import json
import subprocess
import sys
from pathlib import Path

from app import paths
from engine_ext.disk import owners_folder

# One term of the search index, which may store its first bytes apart.
SECRET = "語鍵錠"

# In a process of its own, since closing a file drops the locks that SQLite holds on it.
_SEARCH = """
import json, pathlib, sys
needles = [bytes.fromhex(each) for each in sys.argv[2:]]
files = [each for each in sorted(pathlib.Path(sys.argv[1]).rglob("*")) if each.is_file()]
readable = [each for each in files if not each.name.endswith(("-shm", ".lock"))]
print(json.dumps([str(x) for x in readable if any(map(x.read_bytes().__contains__, needles))]))
"""


def holders(data=None):
    """The files that hold `data`, or else the secret as text, as JSON or as a term of the index."""
    needles = [data] if data else [SECRET[1:].encode(), json.dumps(SECRET)[1:-1].encode()]
    command = [sys.executable, "-S", "-c", _SEARCH, paths.home(), *(x.hex() for x in needles)]
    return [Path(each) for each in json.loads(subprocess.check_output(command))]


def leave_a_snapshot(conversation_id, data=None):
    (folder := owners_folder(paths.snapshots_folder(), conversation_id)).mkdir(parents=True)
    (folder / "snapshot.kv").write_bytes(data or SECRET.encode())
    return folder / "snapshot.kv"
