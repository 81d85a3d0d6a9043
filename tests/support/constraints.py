"""Replies under a constraint, with no model, and in a small vocabulary by default."""

import functools
import json

import numpy as np

from engine_ext.events import CallArguments, CallStarted
from engine_ext.text.constraint import Constraints
from engine_ext.text.reasoning import THINK
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.text.tools.gemma_calls import GEMMA
from engine_ext.text.tools.json_calls import GRANITE, HERMES, LLAMA, NEMOTRON
from engine_ext.text.tools.keyed_calls import GLM
from engine_ext.text.tools.named_calls import MISTRAL_WITH_IDS
from engine_ext.text.tools.parser import CallParser
from engine_ext.text.tools.python_calls import PYTHONIC
from engine_ext.text.tools.tagged_calls import TAGGED
from engine_ext.weights.metadata import Metadata
from tests.support.vocabularies import byte_level_keys

TOOL_FORMATS = [HERMES, GRANITE, LLAMA, TAGGED]
TOOL_FORMATS += [NEMOTRON, GEMMA, GLM, MISTRAL_WITH_IDS, PYTHONIC]
BYTE_LEVEL = Tokenizer(Metadata(byte_level_keys()))


@functools.cache
def constraints_for(tool_format, tokenizer=BYTE_LEVEL):
    return Constraints(tokenizer, THINK, tool_format, tokenizer.end_ids)


def babble(constraint, seed, tokenizer=BYTE_LEVEL):
    """What random logits write. There are more of them than tokens, as in a padded model."""
    random, tokens = np.random.default_rng(seed), []
    while len(tokens) < 3000:
        logits = random.random(tokenizer.size + 20, np.float32)
        constraint.restrict(logits)
        if (token := int(logits.argmax())) in tokenizer.end_ids:
            return b"".join(map(tokenizer.token_bytes, tokens)).decode()
        constraint.accept(token)
        tokens.append(token)
    raise AssertionError("it never ended")


def allows(constraint, text, tokenizer=BYTE_LEVEL):
    for token in [*tokenizer.encode(text), min(tokenizer.end_ids)]:
        logits = np.zeros(tokenizer.size, np.float32)
        constraint.restrict(logits)
        if logits[token]:
            return False
        constraint.accept(token)
    return True


def calls_in(tool_format, offer, text):
    parser, calls = CallParser(tool_format, offer), []
    for piece in parser.push(text) + parser.flush(cut_short=False):
        if isinstance(piece, CallStarted):
            calls.append([piece.name, ""])
        elif isinstance(piece, CallArguments):
            calls[-1][1] += piece.text
    return [(name, json.loads(arguments)) for name, arguments in calls]
