"""What the monitor's terms mean, in a sentence each, for whoever points at one."""

from app.monitoring.verdict import CPU, DISK, LINK, OTHER_GPU
from ui.window.translation import tr

_STAGES = {
    "embed": tr("Looks up the numbers that stand for each token."),
    "norm": tr("Rescales a token's numbers between the parts of a layer."),
    "qkv": tr("Works out each token's query, key and value, which attention compares."),
    "attention": tr("Looks back over the conversation. It takes longer as that grows."),
    "indexer": tr("Picks the earlier tokens that attention looks at."),
    "delta net": tr("Updates a running summary of the conversation, in place of looking back."),
    "mamba": tr("Updates a running summary of the conversation, in place of looking back."),
    "convolution": tr("Mixes each token's numbers with those of the few tokens before it."),
    "layer input": tr("Adds what the model has stored about each token for this layer."),
    "out": tr("Turns what attention has found back into the token's numbers."),
    "feed-forward": tr("The layer's large network, which holds most of what the model knows."),
    "router": tr("Chooses which experts each token goes to."),
    "experts": tr("The few small networks, of many, that were chosen for each token."),
    "shared expert": tr("The network that every token goes through, beside its chosen experts."),
    "n-grams": tr("Looks up what the model has stored about short runs of tokens."),
    "streams": tr("Mixes the parallel copies of a token's numbers that this model keeps."),
    "head": tr("Scores every token that could come next."),
    "cache streaming": tr("Brings parts of the conversation from RAM to the card."),
    "drafts": tr("Guesses the next few tokens, which the model then checks at once."),
    "transfers": tr("Copies the tokens to the device, and their scores back."),
    "sampling": tr("Picks the next token from the scores."),
    "timers": tr("The cost of taking these timings."),
    LINK: tr("The card waits for experts to arrive over PCIe."),
    CPU: tr("The card waits for the processor to compute experts that are not in VRAM."),
    DISK: tr("The model waits for weights that are read from its file."),
    OTHER_GPU: tr("One card waits for the other's layers."),
}
_FIGURES = {
    tr("Writing"): tr("How fast the reply is written. A token is about three quarters of a word."),
    tr("Reading the prompt"): tr(
        "How fast the model reads what it has not seen yet, before it answers."
    ),
    tr("Energy"): tr("What the cards draw for each token. 3,600 joules are one watt-hour."),
    tr("Drafts accepted"): tr(
        "How many quick guesses at the next tokens were right. Each saves a step."
    ),
    tr("Requests"): tr(
        "The replies that are being worked on at once, and what waits for its turn, from "
        "the chat and the API together."
    ),
    tr("Context (KV) in use"): tr(
        "How much of the room for conversations the running replies hold."
    ),
    tr("Prefix cache hits"): tr(
        "How much of the prompts since the model was loaded did not have to be "
        "read again, since an earlier one began alike."
    ),
    tr("Bandwidth reached"): tr("How near writing comes to the speed at which memory can be read."),
    tr("Timeline"): tr("Speed and readings over time. Point at it for the values at a moment."),
    tr("Layers by stage"): tr(
        "Each token passes through every layer, and in a layer through each stage."
    ),
    tr("Stages"): tr("Where the time of one step goes, over all layers."),
    tr("Experts"): tr(
        "This model uses a few of its many experts for each token. The hit rate is the "
        "share of those that were already on the fastest device."
    ),
    tr("Expert hit rate"): tr(
        "The share of the experts in use that were already on the fastest device."
    ),
}
_READINGS = {
    tr("Weights"): tr("The parts of the model that every token uses."),
    tr("Expert cache"): tr("The most used experts, kept on the card."),
    tr("Pinned experts"): tr("Experts in RAM that the card can read directly."),
    tr("Context (KV)"): tr(
        "What the model remembers of the conversation. A larger context takes more."
    ),
    tr("Buffers"): tr("Room for working results."),
    tr("Draft head"): tr("The small network that guesses the next tokens."),
    tr("Other programs"): tr("The card's memory that is in use, less what the model's plan takes."),
    tr("Everything else"): tr("Other programs, the system, and Arclight's window."),
    tr("Power"): tr("What the card draws, and its limit."),
    "VRAM": tr("The card's own memory."),
    tr("VRAM traffic"): tr("How much of the card's memory is read and written each second."),
    tr("Activity"): tr("The share of the time for which the card is working."),
    tr("Clock"): tr("How fast the card's chip runs now."),
    tr("Memory clock"): tr("How fast the card's memory runs now."),
    tr("Throttling"): tr("Why the card is holding its speed back, if it is."),
    tr("PCIe link"): tr("The generation and the lanes of the card's connection to the PC."),
    tr("Resizable BAR"): tr(
        "A firmware setting that lets the processor reach all of the card's memory."
    ),
    "CPU": tr("The share of all of the processor's cores that is in use."),
    tr("Swap"): tr("Memory that the system has moved to the disk, which is far slower than RAM."),
}
_TERMS = _STAGES | _READINGS | _FIGURES


def meaning(term: str) -> str:
    """Empty for a term that explains itself."""
    return _TERMS.get(term, "")
