"""How busy the engine is, for /metrics and the Monitor page."""

from dataclasses import replace

from app.service.service import ChatService
from engine_ext import EngineStats


def read_stats(service: ChatService) -> EngineStats:
    """Its `waiting` includes the jobs that have not reached the engine. No model, no blocks."""
    stats = service.stats or EngineStats()
    return replace(stats, waiting=stats.waiting + service.waiting)
