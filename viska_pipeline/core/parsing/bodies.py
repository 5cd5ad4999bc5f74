"""What the bodies of requests share."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain


class Body(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @classmethod
    def parse(cls, body: bytes) -> Self:
        """Refuses with each problem's place, and never with the value, which may be personal."""
        try:
            return cls.model_validate_json(body.removeprefix(b"\xef\xbb\xbf").strip() or b"{}")
        except ValidationError as fault:
            problems = (
                f"{'.'.join(map(str, each['loc']))}: {each['msg'].removeprefix('Value error, ')}"
                for each in fault.errors()[:5]
            )
            raise Refused("; ".join(problem.removeprefix(": ") for problem in problems)) from None


RowId = Annotated[int, Field(ge=1, lt=2**63)]
Note = Annotated[str, Field(max_length=2000), AfterValidator(plain)] | None
Lowered = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
