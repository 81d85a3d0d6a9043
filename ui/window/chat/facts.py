"""A reply's statistics in words: a line under it, and a table on request."""

from app.chat.stored_reply import oldest_messages
from app.conversations.tree import Message, Statistics
from ui.window import figures

_ENDINGS = {
    "sent": "Edited",
    "cancelled": "Stopped",
    "interrupted": "Interrupted",
    "length": "Reached the reply length",
    "context": "The context is full",
}


def summary(message: Message) -> str:
    facts = [_ENDINGS.get(message.state, "")]
    if cost := message.statistics:
        if cost.decode_tps:
            facts.append(f"{figures.number(cost.decode_tps)} tok/s")
        facts.append(figures.tokens(cost.reply_tokens))
        if cost.first_token_seconds:
            facts.append(f"{figures.duration(cost.first_token_seconds)} to first")
        if cost.joules_per_token:
            facts.append(f"{figures.joules(cost.joules_per_token)}/tok")
    return " · ".join(filter(None, [*facts, message.model]))


def details(message: Message, cost: Statistics) -> dict[str, str]:
    read = figures.tokens(cost.prompt_tokens - cost.reused_tokens)
    rows = {
        "Model": message.model,
        "Prompt": figures.tokens(cost.prompt_tokens),
        "Reused": f"{figures.tokens(cost.reused_tokens)} of the prompt, from the cache",
        "New": read + _speed("read", cost.prefill_tps),
        "Reply": figures.tokens(cost.reply_tokens) + _speed("written", cost.decode_tps),
    }
    if cost.first_token_seconds:
        rows["First token"] = f"After {figures.duration(cost.first_token_seconds)}"
    if cost.drafted:
        share = cost.accepted / cost.drafted
        rows["Drafts"] = f"{share:.0%} accepted, {cost.accepted:,} of {cost.drafted:,}"
    if cost.joules:
        rows["Energy"] = f"{figures.joules(cost.joules)}, by the GPU's {cost.power_scope}"
    if message.cut and message.cut.messages:
        rows["Left out"] = oldest_messages(message.cut.messages).capitalize()
    return rows


def _speed(verb: str, speed: float | None) -> str:
    return f", {verb} at {figures.number(speed)} tok/s" if speed else ""
