"""`arclight read`: the text that a model would get of a file."""

from argparse import Namespace
from pathlib import Path

from app.conversations.attachments import is_picture
from app.conversations.tree import Attachment
from app.documents.encodings import ENCODINGS
from app.documents.limits import DocumentError
from app.documents.reading import Document, read_document
from ui.cli import streams
from ui.cli.progress import bar


def run(arguments: Namespace) -> None:
    files, encoding = arguments.files, arguments.encoding
    if len(files) == 1:
        print(_read(files[0], encoding).text)
        return
    failures = 0
    for path in files:
        try:
            document = _read(path, encoding)
        except DocumentError as error:
            streams.note(str(error))
            failures += 1
        else:
            print(Attachment(document.name, document.text).for_model())
    if failures:
        raise DocumentError(f"{failures} of the {len(files)} files could not be read.")


def _read(path: Path, encoding: str | None) -> Document:
    if is_picture(path):
        raise DocumentError(f"{path.name} is a picture: give it to `arclight chat --image`.")
    with bar("Reading", 1) as shown:

        def progress(share: float | None) -> None:
            shown.update((share or 0) - shown.n)

        document = read_document(path, encoding=encoding, progress=progress)
    if not encoding and document.encoding not in ("", "utf-8"):
        streams.note(
            f"{document.name} was read as {ENCODINGS[document.encoding]}: "
            "if that is wrong, give --encoding."
        )
    for note in document.notes():
        streams.note(note)
    return document
