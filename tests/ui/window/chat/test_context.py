from app.chat import summary
from app.conversations.tree import Message, Setup, Statistics
from ui.window.chat import facts


def write(user, text):
    user.find("Message").setPlainText(text)
    user.click("Send")
    user.wait_for_reply()


def test_the_oldest_turns_are_left_out_in_one_step_and_marked(user, start, script):
    user.window.session.change(setup=Setup(system_prompt="Be brief."))
    for number in range(7):  # the context holds 4,096 words
        write(user, f"{number} " * 700)
    firsts = [each.messages[1]["content"][0] for each in script.prompts[-2:]]
    assert (firsts, script.prompts[-1].messages[0]["content"]) == (["4", "4"], "Be brief.")
    assert user.sees("no longer sees the 8 oldest messages")
    user = start(script)
    user.window.session.open((chat := user.window.session.conversation).id, chat.branch()[7].id)
    user.wait_to_see("no longer sees what is above")
    user.wait_to_see("Left out")


def test_a_message_that_cannot_fit_goes_back_to_the_composer(user):
    user.ask("Hello")
    write(user, "word " * 5000)
    user.wait_to_see("5,000 tokens and the context holds 4,096")
    assert (user.reads(), user.find("Message").text()) == (["Hello", "Fine."], "word " * 5000)
    conversation = user.window.store.load(user.window.session.conversation.id)
    assert (len(conversation.messages), conversation.draft.text) == (2, "word " * 5000)
    user.ask("Shorter")
    assert (user.reads()[-2:], user.window.notices.texts()) == (["Shorter", "Fine."], [])


def test_a_replys_statistics_open_under_it(user):
    user.ask("Hello")
    user.click("Statistics")
    user.wait_to_see("1 token, read at 400 tok/s")


def test_the_statistics_have_acceptance_reuse_and_energy():
    cost = Statistics(
        prompt_tokens=1200,
        reply_tokens=50,
        first_token_seconds=0.25,
        prefill_tps=None,
        decode_tps=71.0,
        reused_tokens=1100,
        drafted=40,
        accepted=30,
        joules=145.0,
        joules_per_token=2.9,
        power_scope="board",
    )
    reply = Message(parent=None, role="assistant", state="stop", model="M", statistics=cost)
    assert facts.summary(reply) == "71.0 tok/s · 50 tokens · 250 ms to first · 2.9 J/tok · M"
    rows = facts.details(reply, cost)
    assert [rows[name] for name in ("Reused", "New", "First token", "Drafts", "Energy")] == [
        "1,100 tokens of the prompt, from the cache",
        "100 tokens",
        "After 250 ms",
        "75% accepted, 30 of 40",
        "145 J, by the GPU's board",
    ]


def test_a_summary_is_offered_once_and_then_stands_for_the_older_turns(user, script):
    for number in range(4):
        assert not user.named("Summarise")
        write(user, f"{number} " * 750)
    user.type("Message", "A draft")
    script.replies = ["The gist."]
    user.click("Summarise")
    user.wait_to_see("the summary stands for it")
    assert (user.reads()[-1], user.find("Message").text()) == ("The gist.", "A draft")
    assert len(script.prompts[-1].messages) == 9
    user.wait_to_see("5 / 4,096")
    user.click("Edit")
    user.type("Edit the message", "My gist.", enter=True)
    write(user, "Next")
    said = [each["content"] for each in script.prompts[-1].messages]
    assert (said, user.window.notices.texts()) == ([summary.REQUEST, "My gist.", "Next"], [])
