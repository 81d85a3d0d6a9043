"""What the monitor's terms mean, in a sentence each, for whoever points at one."""

from app.monitoring.verdict import CPU, DISK, LINK, OTHER_GPU

_STAGES = {
    "embed": "Looks up the numbers that stand for each token.",
    "norm": "Rescales a token's numbers between the parts of a layer.",
    "qkv": "Works out each token's query, key and value, which attention compares.",
    "attention": "Looks back over the conversation. It takes longer as that grows.",
    "indexer": "Picks the earlier tokens that attention looks at.",
    "delta net": "Updates a running summary of the conversation, in place of looking back.",
    "out": "Turns what attention has found back into the token's numbers.",
    "feed-forward": "The layer's large network, which holds most of what the model knows.",
    "router": "Chooses which experts each token goes to.",
    "experts": "The few small networks, of many, that were chosen for each token.",
    "shared expert": "The network that every token goes through, beside its chosen experts.",
    "n-grams": "Looks up what the model has stored about short runs of tokens.",
    "streams": "Mixes the parallel copies of a token's numbers that this model keeps.",
    "head": "Scores every token that could come next.",
    "cache streaming": "Brings parts of the conversation from RAM to the card.",
    "drafts": "Guesses the next few tokens, which the model then checks at once.",
    "transfers": "Copies the tokens to the device, and their scores back.",
    "sampling": "Picks the next token from the scores.",
    "timers": "The cost of taking these timings.",
    LINK: "The card waits for experts to arrive over PCIe.",
    CPU: "The card waits for the processor to compute experts that are not in VRAM.",
    DISK: "The model waits for weights that are read from its file.",
    OTHER_GPU: "One card waits for the other's layers.",
}
_FIGURES = {
    "Writing": "How fast the reply is written. A token is about three quarters of a word.",
    "Reading the prompt": "How fast the model reads what it has not seen yet, before it answers.",
    "Energy": "What the cards draw for each token. 3,600 joules are one watt-hour.",
    "Drafts accepted": "How many quick guesses at the next tokens were right. Each saves a step.",
    "Requests": "The replies that are being worked on at once, and what waits for its turn, from "
    "the chat and the API together.",
    "Context (KV) in use": "How much of the room for conversations the running replies hold.",
    "Prefix cache hits": "How much of the prompts since the model was loaded did not have to be "
    "read again, since an earlier one began alike.",
    "Bandwidth reached": "How near writing comes to the speed at which memory can be read.",
    "Timeline": "Speed and readings over time. Point at it for the values at a moment.",
    "Layers by stage": "Each token passes through every layer, and in a layer through each stage.",
    "Stages": "Where the time of one step goes, over all layers.",
    "Experts": "This model uses a few of its many experts for each token. The hit rate is the "
    "share of those that were already on the fastest device.",
    "Expert hit rate": "The share of the experts in use that were already on the fastest device.",
}
_READINGS = {
    "Weights": "The parts of the model that every token uses.",
    "Expert cache": "The most used experts, kept on the card.",
    "Pinned experts": "Experts in RAM that the card can read directly.",
    "Context (KV)": "What the model remembers of the conversation. A larger context takes more.",
    "Buffers": "Room for working results.",
    "Draft head": "The small network that guesses the next tokens.",
    "Other programs": "The card's memory that is in use, less what the model's plan takes.",
    "Everything else": "Other programs, the system, and Arclight's window.",
    "Power": "What the card draws, and its limit.",
    "VRAM": "The card's own memory.",
    "VRAM traffic": "How much of the card's memory is read and written each second.",
    "Activity": "The share of the time for which the card is working.",
    "Clock": "How fast the card's chip runs now.",
    "Memory clock": "How fast the card's memory runs now.",
    "Throttling": "Why the card is holding its speed back, if it is.",
    "PCIe link": "The generation and the lanes of the card's connection to the PC.",
    "Resizable BAR": "A firmware setting that lets the processor reach all of the card's memory.",
    "CPU": "The share of all of the processor's cores that is in use.",
    "Swap": "Memory that the system has moved to the disk, which is far slower than RAM.",
}
_TERMS = _STAGES | _READINGS | _FIGURES


def meaning(term: str) -> str:
    """Empty for a term that explains itself."""
    return _TERMS.get(term, "")
