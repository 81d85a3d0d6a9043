"""The text of users' files, as Markdown. `reading.read_document` is the way in."""
