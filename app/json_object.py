"""The base of pydantic models for JSON that other programs have written."""

from pydantic import BaseModel, model_validator


class JsonObject(BaseModel):
    """Null counts as absent, and a field that is not declared is ignored."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        if isinstance(given, dict) and None in given.values():
            return {key: each for key, each in given.items() if each is not None}
        return given
