"""One connector for every recruiting service: an id parameter, and a code or address for each outcome."""

import re
from enum import Enum, auto
from typing import Literal, NamedTuple, Self
from urllib.parse import parse_qs, quote

from pydantic import Field, model_validator

from analysis.config.section import Section

ID_PARAMETERS = {"prolific": "PROLIFIC_PID", "sona": "survey_code"}
# What each service replaces with the participant's id in the study's link.
ID_PLACEHOLDERS = {"prolific": "{{%PROLIFIC_PID%}}", "sona": "%SURVEY_CODE%"}
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
WEB_ADDRESS = r"^(https?://\S+)?$"


class Ending(Enum):
    COMPLETE = auto()
    NO_CONSENT = auto()
    FULL = auto()
    SCREENED_OUT = auto()


class WayBack(NamedTuple):
    """The code to show and the address to return to. Either may be empty."""

    code: str = ""
    url: str = ""


class Recruiting(Section):
    service: Literal["none", "prolific", "sona", "custom"] = Field(
        default="none", description="none, prolific, sona or custom"
    )
    invitation_only: bool = Field(default=False, description="Admit only people with a personal link")
    id_parameter: str = Field(
        default="", pattern=r"^[\w-]*$", description="The link parameter with the participant's id"
    )
    completion_code: str = Field(default="", description="Left empty, each person gets a code of their own")
    completion_url: str = Field(
        default="", pattern=WEB_ADDRESS, description="Where finishers go; may hold {id} and {code}"
    )
    pay_each_round: bool = Field(
        default=True, description="A round that is followed by a wait ends with a code"
    )
    round_codes: list[str] = Field(
        default=[], description="A code, or an address, for each round that is followed by a wait"
    )
    no_consent_code: str = Field(default="", description="For people who decline or withdraw")
    no_consent_url: str = Field(default="", pattern=WEB_ADDRESS)
    full_code: str = Field(default="", description="For people who find the study full or closed")
    full_url: str = Field(default="", pattern=WEB_ADDRESS)
    screen_out_code: str = Field(default="", description="For people who fail the qualification test")
    screen_out_url: str = Field(default="", pattern=WEB_ADDRESS)

    @property
    def enabled(self) -> bool:
        return self.service != "none"

    @property
    def parameter(self) -> str:
        return self.id_parameter or ID_PARAMETERS.get(self.service, "id")

    @property
    def link_query(self) -> str:
        """What the researcher adds to the study's link for the service to fill in."""
        return f"?{self.parameter}={ID_PLACEHOLDERS.get(self.service, '{ID}')}" if self.enabled else ""

    @property
    def times_out(self) -> bool:
        """Whether a long break can cost someone their pay."""
        return self.service in ("prolific", "custom")

    @property
    def shares_codes(self) -> bool:
        """Whether all who finish get the same code."""
        return self.service == "prolific" or bool(self.completion_code)

    def without_codes(self) -> Self:
        """For another study. A code or address grants pay for one study at the service."""
        kept = {"invitation_only", "id_parameter", "pay_each_round"}
        if self.service == "custom":  # The others cannot do without a code.
            kept.add("service")
        return self.model_validate(self.model_dump(include=kept, exclude_unset=True))

    def way_back(self, ending: Ending, participant: str, own_code: str = "") -> WayBack:
        code, url = {
            Ending.COMPLETE: (self.completion_code, self.completion_url),
            Ending.NO_CONSENT: (self.no_consent_code, self.no_consent_url),
            Ending.FULL: (self.full_code, self.full_url),
            Ending.SCREENED_OUT: (self.screen_out_code, self.screen_out_url),
        }[ending]
        return self._way_back(code, url, participant, "" if self.shares_codes else own_code)

    def way_back_from_round(self, index: int, participant: str, made_code: str) -> WayBack:
        """`index` counts the rounds that are followed by a wait. `made_code` serves where none is set."""
        code = self.round_codes[index].strip() if index < len(self.round_codes) else ""
        return self._way_back(code or made_code, "", participant, "" if self.shares_codes else made_code)

    def _way_back(self, code: str, url: str, participant: str, own_code: str) -> WayBack:
        code = code.strip()
        if code and re.match(WEB_ADDRESS, code):  # Prolific shows the two side by side.
            code, url = "", url or code
        if self.service == "prolific":
            code = code or parse_qs(url.partition("?")[2]).get("cc", [""])[0]
            url = url or (code and PROLIFIC_RETURN)
        code = code or own_code
        url = url.replace("{code}", quote(code, safe="")).replace("{id}", quote(participant, safe=""))
        return WayBack(code, url)

    @model_validator(mode="after")
    def _check_people_get_paid(self) -> Self:
        if self.service == "prolific" and not (self.completion_code or self.completion_url):
            raise ValueError("Prolific needs completion_code; copy it from the study's page there.")
        if self.service == "sona" and "{id}" not in self.completion_url:
            raise ValueError("SONA needs completion_url, its credit address, ending in survey_code={id}.")
        return self
