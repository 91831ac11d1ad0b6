from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from analysis.errors import suggest


class Section(BaseModel):
    """A table of `study.toml`. `model_fields_set` tells what the researcher set from a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_max_length=100_000)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key in cls.model_fields:
                continue
            for table, field in cls.model_fields.items():
                if isinstance(field.default, Section) and key in type(field.default).model_fields:
                    raise ValueError(f"the key '{key}' belongs under [{table}].")
            raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return values

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """A copy with other defaults. What the researcher set stays, and nothing more counts as set."""
        fields = {key: value for key, value in defaults.items() if key not in self.model_fields_set}
        return self.model_construct(set(self.model_fields_set), **dict(self) | fields)
