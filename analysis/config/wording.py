from analysis.config.section import Section


class Wording(Section):
    consent: str = ""
    instructions: str = ""
    contact: str = ""
