"""`arclight tokenize`: the token ids of standard input."""

from argparse import Namespace

from engine_ext import Tokenizer, open_model
from ui.cli import streams
from ui.cli.loading import model_path


def run(arguments: Namespace) -> None:
    tokenizer = Tokenizer(open_model(model_path(arguments.model)).metadata)
    text = streams.read_text(streams.standard_input(), "Standard input")
    streams.print_json(tokenizer.encode(text))
