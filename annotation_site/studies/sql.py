"""The services' raw SQL.

The statements for rating run on every pair, where building them through the ORM would take longer than
all the rest of the request. The functions do what the ORM has no call for.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

PROGRESS = """
    SELECT s.id, s.seat_id, seat.size, s.state, s.preview, s.applicant, s.answered, s.seconds,
           s.token, s.due_at, s.study_id, study.revision, s.round, s.stage, s.number
    FROM studies_sitting s
    JOIN studies_seat seat ON seat.id = s.seat_id
    JOIN studies_study study ON study.id = s.study_id AND NOT study.deleted
    WHERE s.token = %s OR s.guest_token = %s
"""
SHOWING = """
    SELECT pair.prompt_html, pair.prompt, pair.response_a_html, pair.response_a,
           pair.response_b_html, pair.response_b,
           pair.source_html, pair.source, pair.reference_html, pair.reference, item.swapped
    FROM studies_item item JOIN studies_pair pair ON pair.id = item.pair_id
    WHERE item.seat_id = %s AND item.position = %s
"""
SWAPPED = "SELECT swapped FROM studies_item WHERE seat_id = %s AND position = %s"
# The WHERE clause guards against a double submit: of two requests for one step, only the first matches.
ADVANCE = """
    UPDATE studies_sitting
    SET round = %s, stage = %s, number = %s, state = %s,
        due_at = %s, idle_at = %s, answered = %s, seconds = %s
    WHERE id = %s AND state = 'rating' AND round = %s AND stage = %s AND number = %s
"""
ADD_ANSWER = """
    INSERT INTO studies_answer (sitting_id, round, seconds, submitted_at, item_id)
    VALUES (%s, %s, %s, %s, (SELECT id FROM studies_item WHERE seat_id = %s AND position = %s))
"""
# Finds the answer by its key, since SQLite has no RETURNING before 3.35.
ADD_RATINGS = """
    INSERT INTO studies_rating (answer_id, scale, value, text)
    SELECT answer.id, given.column1, CAST(given.column2 AS integer), given.column3
    FROM (VALUES {}) AS given, studies_answer answer
    WHERE answer.sitting_id = %s AND answer.round = %s
      AND answer.item_id = (SELECT id FROM studies_item WHERE seat_id = %s AND position = %s)
"""

CHECKPOINT_TRIES = 5
CHECKPOINT_WAIT_MILLISECONDS = 50
SECONDS_BETWEEN_TRIES = 0.15


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query in the block reads the same moment, and no writer is held up."""
    if connection.in_atomic_block:
        yield
        return
    # Not `atomic`, which on SQLite would take the write lock.
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def empty_write_ahead_log() -> bool:
    """Until this succeeds, the log and the database file both keep deleted rows for older readers."""
    with connection.cursor() as cursor:
        [usual_wait] = cursor.execute("PRAGMA busy_timeout").fetchone()
        # TRUNCATE blocks every writer while it waits for readers, so it may wait only briefly.
        cursor.execute(f"PRAGMA busy_timeout={CHECKPOINT_WAIT_MILLISECONDS}")
        try:
            for _ in range(CHECKPOINT_TRIES):
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")  # Copies most pages, and blocks nobody.
                busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not busy:
                    return True
                time.sleep(SECONDS_BETWEEN_TRIES)
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual_wait}")
    return False
