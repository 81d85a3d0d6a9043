"""The text of /metrics, in Prometheus's format."""

from collections.abc import Mapping

from app.api.journal import Journal
from app.service.service import ChatService

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_TOTALS = {
    "prompt": ("prompt_tokens", "Tokens of prompts, with those that were cached."),
    "cached": ("cached_tokens", "Tokens of prompts that did not have to be read again."),
    "reply": ("reply_tokens", "Tokens of replies."),
    "reading_seconds": ("prefill_seconds", "Time spent reading prompts."),
    "writing_seconds": ("decode_seconds", "Time spent writing replies."),
}


def metrics(journal: Journal, service: ChatService) -> str:
    requests = {
        _labels(route=route, status=str(status)): count
        for (route, status), count in journal.requests.items()
    }
    families = [
        _family("requests_total", "Requests that have ended.", requests),
        *(
            _family(f"{name}_total", about, {"": journal.totals[key]})
            for key, (name, about) in _TOTALS.items()
        ),
        _family("requests_waiting", "Jobs that wait for the engine.", {"": service.waiting}),
        _family("engine_busy", "1 while the engine has work.", {"": service.busy}),
    ]
    if model := service.model:
        labels = _labels(model=model.name, device=model.device, backend=model.backend)
        memory = {_labels(use=use): size for use, size in model.memory.items()}
        families += [
            _family("context_tokens", "The loaded model's context.", {labels: model.context}),
            _family("memory_bytes", "The loaded model's memory, by use.", memory),
        ]
    return "".join(families)


def _family(name: str, about: str, samples: Mapping[str, float]) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    lines = [f"arclight_{name}{labels} {value + 0}\n" for labels, value in samples.items()]
    return "".join([f"# HELP arclight_{name} {about}\n# TYPE arclight_{name} {kind}\n", *lines])


def _labels(**values: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
    return (
        "{" + ",".join(f'{key}="{each.translate(escapes)}"' for key, each in values.items()) + "}"
    )
