"""The files are made to match each program's format, and none comes from the program itself."""

import copy
import json
import math
import zipfile
from contextlib import suppress

import pytest

from app.conversations import importing
from app.conversations.importing import import_path
from app.conversations.importing.building import LEFT_OUT
from app.errors import AppError


def node(parent, role, *parts, **more):
    content = more.pop("content", {"content_type": "text", "parts": list(parts)})
    message = {"author": {"role": role}, "content": content, "create_time": None, **more}
    return {"parent": parent, "message": message}


CHATGPT = {
    "id": "c1",
    "title": "Harbours",
    "create_time": 1.7e9,
    "update_time": 1.7e9 + 60,
    "current_node": "first",
    "mapping": {
        "root": {"parent": None, "message": None},
        "system": node("root", "system", ""),
        "hidden": node(
            "system", "user", "About me", metadata={"is_visually_hidden_from_conversation": True}
        ),
        "asked": node("hidden", "user", {"content_type": "image_asset_pointer"}, "Where? \ud83d"),
        "thought": node(
            "asked",
            "assistant",
            content={"content_type": "thoughts", "thoughts": [{"content": "Hm."}]},
        ),
        "call": node("thought", "assistant", "search(x)", recipient="web"),
        "result": node("call", "tool", "A page"),
        "first": node(
            "result", "assistant", "Oslo.\ue200cite\ue202turn0\ue201", metadata={"model_slug": "o3"}
        ),
        "second": node("asked", "assistant", "Bergen.", create_time=1.7e9 + 30),
    },
}


def said(*texts):
    return [{"type": "text", "text": each} for each in texts]


def reply(*steps):
    return {"role": "assistant", "senderInfo": {"senderName": "qwen"}, "steps": list(steps)}


LM_STUDIO = {
    "name": "Sums",
    "createdAt": 1_700_000_000_000,
    "systemPrompt": "Be brief.",
    "messages": [
        {"versions": [{"role": "user", "content": [*said("2 + 2?"), {"type": "file"}]}]},
        {
            "currentlySelected": 0,
            "versions": [
                reply(
                    {"style": {"type": "thinking"}, "content": said("Easy.")},
                    {"content": said("Four.")},
                    {"type": "debugInfoBlock", "debugInfo": "x"},
                ),
                reply({"content": said("Five.")}),
            ],
        },
        {"versions": [{"role": "user", "content": said("Sure?")}]},
    ],
}


def jan_thread(folder):
    def line(role, text):
        content = [{"type": "text", "text": {"value": text, "annotations": []}}]
        return json.dumps({"role": role, "content": content, "created_at": 1_700_000_000_000})

    folder.mkdir(parents=True)
    thread = {"id": folder.name, "title": "Привет", "assistants": [{"instructions": "Be kind."}]}
    (folder / "thread.json").write_text(json.dumps(thread), "utf-8-sig")
    lines = line("user", "Hi"), line("assistant", "<think>A greeting.</think>\n\nHello."), ""
    (folder / "messages.jsonl").write_text("\r\n".join(lines))


def only(store, path):
    (conversation_id,) = import_path(store, path).ids
    return store.load(conversation_id)


def texts(conversation):
    return [(each.content, each.reasoning, each.model) for each in conversation.branch()]


@pytest.mark.parametrize("form", ["json", "zip", "folder"])
def test_chatgpts_export_keeps_its_branches_and_not_its_hidden_steps(store, tmp_path, form):
    (folder := tmp_path / "export").mkdir()
    (file := folder / "conversations.json").write_text(json.dumps([CHATGPT]))
    (folder / "user.json").write_text("{}")
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for each in folder.iterdir():
            archive.write(each, each.name)
    path = {"json": file, "zip": tmp_path / "export.zip", "folder": folder}[form]
    chat = only(store, path)
    assert texts(chat) == [(f"{LEFT_OUT}\n\nWhere? ?", "", ""), ("Oslo.", "Hm.", "o3")]
    assert {each.content for each in chat.versions(chat.branch()[-1])} == {"Oslo.", "Bergen."}
    assert (chat.title, chat.updated) == ("Harbours", 1.7e9 + 60)
    again = import_path(store, path)
    assert (again.ids, again.known, again.problems) == ([], 1, [])


def test_lm_studios_chat_goes_on_from_the_selected_version(store, tmp_path):
    (file := tmp_path / "1.conversation.json").write_text(json.dumps(LM_STUDIO), "utf-16")
    chat = only(store, file)
    assert texts(chat)[1:] == [("Four.", "Easy.", "qwen"), ("Sure?", "", "")]
    assert (len(chat.messages), chat.setup.system_prompt, chat.created) == (4, "Be brief.", 1.7e9)


def test_jans_threads_come_from_their_folder_and_a_damaged_one_is_named(store, tmp_path):
    for name in "abc":
        jan_thread(tmp_path / "threads" / name)
    (tmp_path / "threads" / "b" / "messages.jsonl").write_text('{"role": "us')
    done = import_path(store, tmp_path / "threads")
    assert done.summary().startswith("Imported 2 conversations. 1 could not be. thread.json is no")
    chat = store.load(done.ids[0])
    assert texts(chat) == [("Hi", "", ""), ("Hello.", "A greeting.", "")]
    assert (chat.title, chat.setup.system_prompt) == ("Привет", "Be kind.")


@pytest.mark.parametrize("name", ["a.json", "a.zip"])
@pytest.mark.parametrize(
    "content", [b"", b"[]", b"[1]", b"{}", b"\xff\xfe\0", b"[" * 10**5], ids=lambda x: str(x[:4])
)
def test_any_other_file_is_refused_by_name(store, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AppError, match=name):
        import_path(store, tmp_path / name)


def places(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("reader", ["chatgpt", "lm_studio"])
def test_any_value_in_any_place_gives_a_sound_tree_or_a_refusal(reader):
    read = getattr(importing, reader).read
    document = copy.deepcopy({"chatgpt": CHATGPT, "lm_studio": LM_STUDIO}[reader])
    for holder, key in list(places(document)):
        kept = holder[key]
        for holder[key] in (None, -1, 1e300, math.nan, "", "asked", "\ud800", [], [{}], {}):
            with suppress(ValueError):
                chat = read(document)
                assert chat.is_tree()
                assert 0 < chat.created <= chat.updated < 1e10
        holder[key] = kept
