import random

from engine_ext.text.fitting import Cut, after_cut, choose_cut

SYSTEM = {"role": "system", "content": "x" * 50}


def turn(question, answer):
    return [
        {"role": "user", "content": "x" * question},
        {"role": "assistant", "content": "x" * answer},
    ]


def tokens_of(messages):
    return sum(len(each["content"]) for each in messages)


def choose(messages, earlier, context):
    return choose_cut(messages, earlier, context, lambda n: tokens_of(after_cut(messages, n)))


def test_a_long_chat_is_cut_seldom_and_always_fits_with_its_system_prompt():
    chance, messages, cuts = random.Random(0), [SYSTEM], [Cut()]
    for _ in range(200):
        messages += turn(chance.randint(5, 60), chance.randint(20, 150))
        cuts.append(choose(messages[:-1], cuts[-1], 4096))
        kept = after_cut(messages[:-1], cuts[-1].messages)
        assert (kept[0], kept[1]["role"], kept[-1]) == (SYSTEM, "user", messages[-2])
        assert tokens_of(kept) <= 4096 - 512
        if cuts[-1].messages != cuts[-2].messages:
            assert 2048 - 210 < tokens_of(kept) <= 2048
    assert 5 < len({each.messages for each in cuts}) <= tokens_of(messages) / 1500


def test_a_larger_context_brings_the_old_turns_back():
    messages = (turn(100, 100) * 10)[:-1]
    cut = choose(messages, Cut(), 1000)
    assert cut == Cut(14, 1000)
    assert choose(messages, cut, 4000) == Cut(0, 4000)


def test_the_last_question_stays_even_if_it_cannot_fit():
    messages = [SYSTEM, *turn(10, 10), *turn(10, 10), *turn(5000, 10)]
    cut = choose(messages, Cut(99, 1000), 1000)
    assert after_cut(messages, cut.messages) == [SYSTEM, *turn(5000, 10)]
