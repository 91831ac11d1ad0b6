"""Rules for the stock phrases with which an assistant opens and closes, in English."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


_PRAISE = (
    "(?:great|good|excellent|interesting|fascinating|wonderful|fantastic|lovely|fun|tough|tricky|classic"
    "|intriguing|thoughtful|profound|exciting|creative|clever|difficult|big|deep|age-old|thought-provoking)"
)
_REQUEST = "(?:question|idea|request|task|topic|choice|challenge|prompt|goal|point|one|puzzle|riddle)"

ASSENT = (
    r"(?:sure(?: thing)?|certainly|of course|absolutely|definitely|okay|ok|alright|all right|no problem"
    r"|got it|understood|gladly|you bet|you got it|no worries|my pleasure|with pleasure|great|excellent"
    r"|wonderful|fantastic|awesome|perfect|wow|ooh|hmm+)(?:[,.!:—]| [-–—]|$)"
)
# Matched at the start of the first sentence.
OPENING = _any_of(
    ASSENT,
    # Greetings
    r"(?:hello|hi|hey|greetings)(?: there)?(?:[.!]|, (?:i|and|how|thank)\b|, \w+!)",
    r"(?:ah|oh), (?:the|a|an|what|yes|that|i see|you)\b",
    # Remarks on the request or to the person
    rf"(?:(?:that|this|it)(?:'s| is| sounds like) )?(?:such |quite )?(?:an? |the )?(?:\w+ ){{0,2}}?"
    rf"{_PRAISE}(?:,? (?:and )?[\w-]+){{0,2}} {_REQUEST}(?:[,.!:—]| and| that| to)",
    r"what an? .{0,60}!",
    r"(?:the|an?) (?:(?! (?:is|are|was|were) )[^.!:,]){0,40}! \w",  # The topic, exclaimed: "A cubic! Let's"
    r"(?:thank you|thanks) for (?:asking|sharing|providing|reaching|the|your (?:question|request|message))",
    r"congratulations\b|that sounds\b|it's (?:great|wonderful|good) (?:that you|to hear)",
    r"i(?:'m| am) (?:so |really |very )?(?:sorry|glad)\b|i apologi[sz]e\b|my apologies",
    r"i (?:understand|appreciate|see) (?:that )?(?:you|your|the)\b",
    r"(?:i(?:'d| would|'ll| will) be |i(?:'m| am) )?(?:more than )?(?:happy|glad|delighted|excited) to\b",
    r"i(?:'m| am) (?:here|ready) to (?:help|assist)\b|i think i can help\b",
    r"i(?:'d| would) love to\b|as an? (?:ai|artificial intelligence|(?:large )?language model)\b",
    # Announcing the answer
    r"here(?:'s| is| are| you go| we go| goes)\b|below(?: is| are|,? you)\b|the following (?:is|are)\b",
    r"let(?:'s| us| me) (?:\w+ )?(?:break|explore|dive|look|start|begin|go|walk|take|think|solve|analy[sz]e"
    r"|approach|explain|help|try|work|consider|examine|discuss|create|tackle|see|figure|calculate|craft|get)\b",
    r"i(?:'ll| will| can) (?:\w+ )?(?:help|provide|give|explain|try|do my|create|write|share|offer|outline"
    r"|break|walk|list|suggest|generate|assist|craft|describe|summari[sz]e|choose|pick|recommend)\b",
    r"i(?:'ve| have) (?:created|written|compiled|put together|prepared|drafted|come up|rewritten|revised)\b",
    r"(?:based on|given|using) (?:the|your) [^,]{0,80}, here(?:'s| is| are)\b",
)

# Searched for in the last sentences.
CLOSING = _any_of(
    r"\blet me know\b|\b(?:feel free|don't hesitate|do not hesitate) to (?:ask|reach|share|let|provide|tell)",
    r"\bfeel free to (?:adjust|customi[sz]e|modify|tweak|adapt|personali[sz]e|tailor|mix|use|choose|pick)",
    r"\bhope (?:that )?(?:this|that|these|it|you|the|one of)\b|\bhopefully,? (?:this|that|these)\b",
    r"^(?:would|do) you (?:like|want|need|have any)\b|^(?:want|shall|should) (?:me|i)\b",
    r", or would you like\b",
    r"\b(?:is there )?anything else (?:i|you)\b|^is there (?:anything|something|a (?:specific|particular))\b",
    r"\b(?:how|what) (?:else )?(?:can|may) i (?:help|assist|do)\b",
    r"^(?:does|would) (?:this|that) (?:help|work)",
    r"^what do you think\b|^how (?:does (?:this|that) sound|was that|'s that)|\bjust (?:ask|say the word)\b",
    r"\bi(?:'d be|'ll be|'m| would be| will be| am) (?:more than |always )?(?:happy|glad|here) to\b",
    r"\bif you\b.{0,200}\bi(?: can| could|'ll| will) (?:\w+ )?(?:help|provide|give|assist|offer|suggest|try)",
    r"\bplease (?:provide|share|tell me|clarify|specify|ask)\b",
    r"\b(?:good luck|best of luck|bon app[eé]tit|bon voyage|safe travels|you've got this|you got this)\b",
    r"\bhappy \w+ing\b[^.]{0,30}!|\benjoy!|^(?:and )?(?:enjoy|have fun|have an? \w+ (?:day|time|trip))\b",
)

# A requested letter or post ends with its own courtesies, then a valediction or a name.
SIGNATURE = re.compile(
    r"(?:(?:best|kind|warm|warmest) (?:regards|wishes)|regards|sincerely|yours \w+|best|warmly|cheers"
    r"|respectfully|thanks|thank you|(?:with )?(?:love|gratitude)),(?: .{0,60})?$|\[[^\]]{0,40}\]"
)
SENTENCE_END = re.compile(r"(?<=[.!?]) ")
LEADING_SYMBOLS = re.compile(r"^[^\w\"“\[]+")
# Stock phrases are short, so the rules read only this many characters at either end.
REACH = 600
LEADING_ASSENT = re.compile(ASSENT, re.IGNORECASE)
# In Markdown as it was written. An announcement ends at its colon: "Here is a joke: ...".
FIRST_SENTENCE = re.compile(r".*?(?:(?<!\d)[.!?:][*_]*(?=\s)|$)", re.MULTILINE)
# Headings, list items, quotations, tables and code are content, whatever their words.
MARKED_LINE = re.compile(r"\s*(?:[#>|`]|[-*+•] |\d+[.)] )| {4}|\t")
MOST_STOCK_SENTENCES = 3


def _normalise(text: str) -> str:
    return LEADING_SYMBOLS.sub("", text.lower().replace("’", "'"))


def opens_with_template(blocks: list[str]) -> bool:
    return bool(blocks and OPENING.match(_normalise(blocks[0][:REACH])))


def closes_with_template(blocks: list[str]) -> bool:
    worded = (block for block in reversed(blocks) if any(map(str.isalpha, block)))
    last = _normalise(next(worded, "")[-REACH:])
    sentences = SENTENCE_END.split(last)
    if SIGNATURE.match(last) or SIGNATURE.match(sentences[-1]) or last.endswith(('"', "”")):
        return False
    return any(CLOSING.search(_normalise(sentence)) for sentence in sentences[-2:])


def without_stock_phrases(text: str) -> str:
    """The Markdown text less its stock opening and closing. A text that has nothing else stays whole."""
    for shorten in (_without_opening, _without_closing):
        for _ in range(MOST_STOCK_SENTENCES):
            if (rest := shorten(text.strip())) is None or not any(map(str.isalnum, rest)):
                break
            text = rest.strip()
    return text


def _without_opening(text: str) -> str | None:
    if assent := LEADING_ASSENT.match(text):  # "Sure, it is Paris." keeps its answer.
        return text[assent.end() :]
    first = FIRST_SENTENCE.match(text)
    if first and first.end() <= REACH and not MARKED_LINE.match(text) and opens_with_template([first[0]]):
        return text[first.end() :]
    return None


def _without_closing(text: str) -> str | None:
    earlier, newline, line = text.rpartition("\n")
    if MARKED_LINE.match(line) or not closes_with_template([line]):
        return None
    # From the first stock sentence among the last two, which are those that the rule reads.
    sentences = SENTENCE_END.split(line)
    kept = sentences[: -2 if closes_with_template(sentences[-2:-1]) else -1]
    return earlier + newline + " ".join(kept)
