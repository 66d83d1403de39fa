"""Which models answer, and what they may cost in time and money."""

from pydantic import Field, HttpUrl, SecretStr, field_validator

from taskflow.core.settings import CommaSeparated, EnvironmentSettings


class AISettings(EnvironmentSettings):
    openai_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    openai_url: HttpUrl | None = Field(None, validation_alias="OPENAI_BASE_URL", repr=False)
    openai_model: str = Field("gpt-4o-mini", validation_alias="OPENAI_MODEL", max_length=200)
    ai_fallback_models: CommaSeparated[str] = Field([], max_length=8)

    ai_deadline_seconds: float = Field(15, gt=0, le=600)
    ai_rest_seconds: float = Field(60, ge=0, le=86_400)
    ai_daily_budget_usd: float | None = Field(None, ge=0)
    ai_daily_tokens: int | None = Field(None, ge=0)

    @field_validator("openai_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not all("!" <= character <= "~" for character in key.get_secret_value()):
            raise ValueError("holds a space or a character outside ASCII")
        return key

    @property
    def models(self) -> list[str]:
        """In the order tried. Empty when neither a key nor an endpoint is set."""
        if not (self.openai_key or self.openai_url):
            return []
        return list(dict.fromkeys([self.openai_model, *self.ai_fallback_models]))
