"""Conversations as files: Markdown to read, and JSON that comes back without loss."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from app.conversations.tree import Conversation, new_id
from app.errors import AppError
from app.files import write_whole
from app.records import from_json
from engine_ext import EngineError, SamplingParams

_FORMAT = "arclight-conversation"
_VERSION = 1
_MAX_MIB = 1024
_LATEST_TIME = 32_000_000_000  # about the year 3000, where Windows' calendar ends


def export(conversation: Conversation, pictures: Mapping[str, bytes], path: Path) -> None:
    """Write every branch to a `.json` file, or to any other the shown branch as Markdown."""
    if path.suffix.lower() == ".json":
        document = {
            "format": _FORMAT,
            "version": _VERSION,
            "conversation": asdict(conversation),
            "pictures": [base64.b64encode(file).decode() for file in pictures.values()],
        }
        text = json.dumps(document, ensure_ascii=False, indent=1)
    else:
        text = _markdown(conversation)
    try:
        write_whole(path, text + "\n")
    except OSError as error:
        raise AppError(
            f"{path.name} cannot be written ({error.strerror}): choose another folder."
        ) from error


def read_export(path: Path) -> tuple[Conversation, dict[str, bytes]]:
    """An exported conversation, under a new id so that it replaces nothing, and its pictures."""
    try:
        if path.stat().st_size > _MAX_MIB << 20:
            raise AppError(f"{path.name} is over {_MAX_MIB} MiB: choose a smaller export.")
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or document.get("format") != _FORMAT:
            raise ValueError("it is of another format")
        if from_json(int, document.get("version")) > _VERSION:
            raise AppError(f"{path.name} comes from a newer Arclight: update the app to import it.")
        conversation = from_json(Conversation, document.get("conversation"))
        encoded = from_json(tuple[str, ...], document.get("pictures", []))
        files = [base64.b64decode(each, validate=True) for each in encoded]
        pictures = {hashlib.sha256(file).hexdigest(): file for file in files}
        _check(conversation, pictures)
    except OSError as error:
        raise AppError(f"{path.name} cannot be read ({error.strerror}): check the file.") from error
    except (ValueError, TypeError, RecursionError, EngineError) as error:
        raise AppError(
            f"{path.name} is not a sound Arclight conversation: choose a JSON file that the app "
            "has exported."
        ) from error
    conversation.id = new_id()
    conversation.title = conversation.title or path.stem
    for message in conversation.messages.values():
        if message.state == "streaming":
            message.state = "interrupted"
    return conversation, pictures


def _check(conversation: Conversation, pictures: Mapping[str, bytes]) -> None:
    SamplingParams(**conversation.setup.sampling)
    messages = conversation.messages
    if any(key != message.id for key, message in messages.items()):
        raise ValueError("a message is filed under another's id")
    if len(conversation.below(None)) != len(messages) or conversation.leaf not in (None, *messages):
        raise ValueError("the messages do not form a tree")
    if not conversation.digests() <= pictures.keys():
        raise ValueError("a picture is missing")
    if not 0 <= conversation.updated <= _LATEST_TIME:
        raise ValueError("the date is impossible")


def _markdown(conversation: Conversation) -> str:
    parts = [f"# {conversation.title}"]
    if conversation.setup.system_prompt:
        parts += ["## System prompt", conversation.setup.system_prompt]
    for message in conversation.branch():
        parts.append("## You" if message.role == "user" else f"## {message.model or 'Assistant'}")
        parts += [f"*Picture: {each.name}*" for each in message.pictures]
        parts += [f"*Attached: {each.name}*" for each in message.attachments]
        parts.append("\n".join(f"> {line}" for line in message.reasoning.strip().splitlines()))
        parts.append(message.content)
    return "\n\n".join(filter(None, parts))
