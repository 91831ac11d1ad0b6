"""One connector for every recruiting service: an id parameter, and a code or address for each outcome."""

from typing import Literal, Self
from urllib.parse import quote

from pydantic import Field, model_validator

from analysis.config.section import Section

Ending = Literal["complete", "no_consent", "full"]

ID_PARAMETERS = {"prolific": "PROLIFIC_PID", "sona": "survey_code"}
# What each service replaces with the participant's id in the study's link.
ID_PLACEHOLDERS = {"prolific": "{{%PROLIFIC_PID%}}", "sona": "%SURVEY_CODE%"}
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
WEB_ADDRESS = r"^(https?://\S+)?$"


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
    no_consent_code: str = Field(default="", description="For people who decline or withdraw")
    no_consent_url: str = Field(default="", pattern=WEB_ADDRESS)
    full_code: str = Field(default="", description="For people who find the study full or closed")
    full_url: str = Field(default="", pattern=WEB_ADDRESS)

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

    def way_back(self, outcome: Ending, participant: str, own_code: str = "") -> tuple[str, str]:
        """The code to show and the address to return to; either may be empty."""
        code, url = {
            "complete": (self.completion_code or own_code, self.completion_url),
            "no_consent": (self.no_consent_code, self.no_consent_url),
            "full": (self.full_code, self.full_url),
        }[outcome]
        if self.service == "prolific" and code and not url:
            url = PROLIFIC_RETURN
        return code, url.replace("{code}", quote(code, safe="")).replace("{id}", quote(participant, safe=""))

    @model_validator(mode="after")
    def _check_people_get_paid(self) -> Self:
        if self.service == "prolific" and not (self.completion_code or self.completion_url):
            raise ValueError("Prolific needs completion_code; copy it from the study's page there.")
        if self.service == "sona" and "{id}" not in self.completion_url:
            raise ValueError("SONA needs completion_url, its credit address, ending in survey_code={id}.")
        return self
