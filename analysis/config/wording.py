"""Every word that annotators read. `[text]` in study.toml can replace each."""

import tomllib
from importlib.resources import files
from typing import Self

from pydantic import Field, model_validator

from analysis.config.section import Section

DEFAULT_TEXTS = tomllib.loads(files("analysis.config").joinpath("default_texts.toml").read_text("utf-8"))
# What a translation that lacks one of these phrases says instead, made of phrases that every study has.
STAND_INS = {
    "later_round": "{round_title}: +{hours} h",
    "welcome_back": "{finished}",
    "already_finished": "{finished}",
    "no_cookies": "",
    "corrected": "{finished}",
    "wait_minutes": "{wait}",
    "wait_for_service": "",
    "test_title": "{check_title} {number}/{total}",
    "test_note": "",
    "qualified": "{finished}",
    "screened_out": "{finished_title}",
    "survey_title": "",
    "paused": "{closed}",
    "link_revoked": "{closed}",
}


def default_consent(invitation: str) -> str:
    return f"{invitation}\n{DEFAULT_TEXTS['rights']}"


def amended(text: str, case: str) -> str:
    """A default text as it reads in one of the cases under `amended` in default_texts.toml."""
    for usual, instead in DEFAULT_TEXTS["amended"][case]:
        text = text.replace(usual, instead)
    return text


class PracticePair(Section):
    prompt: str = ""
    response_a: str
    response_b: str = Field(default="", description="Left out where one response is shown")
    feedback: dict[str, str] = Field(description="By scale. The pair is shown in those scales' rounds")


class Wording(Section):
    consent: str = Field(default=default_consent(DEFAULT_TEXTS["invitation"]), description="Markdown")
    instructions: str = Field(default=DEFAULT_TEXTS["instructions"], description="Markdown")
    contact: str = Field(default="", description="Markdown: how annotators reach you")
    practice: list[PracticePair] = Field(
        default=[PracticePair(**pair) for pair in DEFAULT_TEXTS["practice"]], max_length=10
    )
    language: str = Field(default="en", pattern=r"^[A-Za-z0-9-]{2,20}$", description="Of this wording")

    effort: str = "{pairs} pairs, about {minutes} minutes"
    effort_in_rounds: str = "{pairs} pairs in each of {rounds} rounds, about {minutes} minutes in all"
    later_round: str = "Round {number} opens {hours} hours after you finish the round before it."
    no_cookies: str = (
        "Your browser blocks cookies, so the study's link would start afresh. Save this link to come back:"
    )
    welcome_back: str = "You have already started this study. Your answers so far are saved."
    agree: str = "I agree, start the study"
    decline: str = "I do not agree"
    contact_title: str = "Contact"
    instructions_title: str = "Instructions"
    start: str = "Start"
    close: str = "Close"

    practice_title: str = "Practice {number} of {total}"
    practice_note: str = "Practice does not count"
    see_feedback: str = "See feedback"
    proceed: str = "Continue"

    test_title: str = "Test {number} of {total}"
    test_note: str = "This short test decides whether you can take part"
    qualified: str = "You have passed the test."
    screened_out: str = (
        "Thank you for taking the test. Your answers differ too much from those that this study needs, so it "
        "ends here."
    )
    survey_title: str = "A few questions"

    pair_title: str = "Pair {number} of {total}"
    round_title: str = "Round {number} of {total}"
    time_left: str = "about {minutes} min left"
    prompt: str = "Prompt"
    response_a: str = "Response A"
    response_b: str = "Response B"
    raw_text: str = "Raw text"
    response: str = "Response"
    source: str = "Source"
    reference: str = "Reference"
    optional: str = "optional"
    next: str = "Next"
    shortcuts: str = "Number keys"
    shortcuts_help: str = (
        "With a keyboard, type one number for each question, then press Enter. Backspace steps back. "
        "Untick “Number keys” to turn this off."
    )
    unanswered: str = "Choose one answer for each question."
    already_answered: str = (
        "That pair was already saved, so the earlier answer stands. This is where you are."
    )
    save_failed: str = "Not saved yet. Your answers are still here, and this page keeps trying."
    check_title: str = "Reading check"
    check: str = "To show that you are reading, answer {number} here."

    correct: str = "Change previous"
    correct_title: str = "Change your answer to pair {number}"
    save_correction: str = "Save change"
    corrected: str = "Your change is saved."
    cancel: str = "Cancel"
    report: str = "Report this pair"
    report_question: str = "What is wrong with this pair?"
    reported: str = "Thank you. Please rate the pair as best you can."
    send: str = "Send"
    withdraw: str = "Withdraw"
    withdraw_question: str = "Leave the study? You cannot come back, and your answers will not be counted."
    withdraw_confirm: str = "Yes, withdraw"

    wait_title: str = "This round is done"
    wait: str = "The next round opens in about {hours} h, at {time}. Save this link to come back:"
    wait_minutes: str = "The next round opens in about {minutes} min, at {time}. Save this link to come back:"
    wait_for_service: str = (
        "Hand in this round now. The next one will be offered to you as a study of its own, where you found "
        "this one."
    )
    finished_title: str = "Thank you"
    finished: str = "All your answers are saved."
    code: str = "Your completion code"
    other_code: str = "Your code"
    go_back: str = "Return to the recruiting service"
    comment_question: str = "Is there anything you would like to tell the researcher? (optional)"
    commented: str = "Your comment is saved."
    pseudonym: str = "To ask about your data, quote your pseudonym: {pseudonym}"

    declined: str = "You have not joined the study, and nothing was stored. You can close this page."
    withdrawn: str = "You have withdrawn, and your answers will not be counted. You can close this page."
    full: str = (
        "Every place in this study is taken. If you came through a recruiting service, please return "
        "your submission there. Otherwise try again later, since a place may become free."
    )
    closed: str = (
        "This study is not taking new participants. If you came through a recruiting service, please "
        "return your submission there. Otherwise ask the person who sent you the link."
    )
    paused: str = (
        "This study has stopped taking new participants for now. If you came through a recruiting service, "
        "please return your submission there. Otherwise try again later."
    )
    link_revoked: str = "This link no longer admits anyone. Ask the person who sent it for a new one."
    already_finished: str = (
        "You have already finished this study, and your answers are saved. To see your code again, use the "
        "browser in which you began, or ask the researcher."
    )
    invitation_needed: str = "This study is by invitation. Please use the personal link that you were sent."
    id_missing: str = (
        "This link lacks your participant ID. Please open the study from the recruiting service."
    )
    preview: str = "Preview: nothing you do here is stored or counted."

    @property
    def right_to_left(self) -> bool:
        return self.language.lower().partition("-")[0] in {"ar", "ckb", "fa", "he", "ps", "ug", "ur", "yi"}

    @model_validator(mode="after")
    def _keep_to_one_language(self) -> Self:
        fields = self.__dict__  # The model is frozen, and `model_fields_set` must not grow.
        english = self.language.lower().partition("-")[0] == "en"
        # A translator may not have set `language`, but has replaced the buttons.
        usual = type(self).model_fields
        if not english or all(fields[button] != usual[button].default for button in ("agree", "next")):
            for name in STAND_INS.keys() - self.model_fields_set:
                fields[name] = fill(STAND_INS[name], **fields)
        return self


def fill(text: str, **values: object) -> str:
    """Put values into `{name}` slots. Unlike `str.format`, any other brace is just text."""
    for name, value in values.items():
        text = text.replace(f"{{{name}}}", str(value))
    return text
