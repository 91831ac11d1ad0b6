"""Limits on users' input, each far above real use. `docs/files.md` states them."""

MAX_FILE_BYTES = 500_000_000
MAX_UPLOAD_BYTES = 100_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
MAX_TEXT_CHARACTERS = 500_000
MAX_ID_CHARACTERS = 200
MAX_REMARK_CHARACTERS = 4000  # A comment, a reason or a typed answer.
MAX_JSON_NESTING = 20  # In a request to the API.
MAX_MARKDOWN_NESTING = 20
MAX_MARKUP_MARKS = 20_000
MAX_SEATS = 10_000
MAX_MAIN_PAIRS = 100_000
MAX_ITEMS = 500_000
MAX_SCORED_PAIRS = 20_000_000
MAX_COMPARED_MODELS = 300
MAX_SCALES = 30
MAX_METRICS = 300
MAX_CALLS = 1_000_000  # To models, in one run.
MAX_CONCURRENT_CALLS = 512
MAX_REPLY_BYTES = 50_000_000

# Rates, as (times, in this many seconds). Rating has none: seats bound it.
RATES = {
    "sign-ins": (10, 300),  # Failed ones, for one account.
    "sign-ins from new browsers": (120, 60),  # For the whole site, since each costs a password hash.
    "uploads": (120, 600),  # For one account, as is the next.
    "API calls": (3000, 60),
}
