"""Holds the OpenAPI document to the server: what the document allows, the server must not refuse as invalid."""

import schemathesis
from hypothesis import strategies

# Refusals that JSON Schema cannot state.
BEYOND_A_SCHEMA = (
    # They depend on what is stored.
    "personal workspace",
    "Idempotency-Key",
    "next_cursor",
    "No link has the tag",
    "No destination of these links",
    "no domain called",
    "already a short link",
    "log has no",
    "has no logo",
    # On the time.
    "expiry is in the past",
    "That day is over",
    # On two fields at once.
    "contrast",
    "light code on a dark",
    "last day is before the first",
    "A range covers at most",
    "after it ends",
    "too unlike",
    "must come after the start",
    "are one field",
    "needs error correction",
    "keeps its host",
    # On a grammar.
    "is not a hostname",
    "Give a domain, such as",
    "is not a network",
    "A name starts with a letter",
    "floating point",
    "The logo must be",
)

URLS = strategies.from_regex(r"https://[a-z]{1,9}\.example\.com/[a-z/]{0,9}", fullmatch=True)
schemathesis.openapi.format("uri", URLS)


@schemathesis.check
def states_the_limits(ctx, response, case):
    # The cases at each limit are the same in every run. Fuzzed ones draw on replies, and so on random codes.
    is_at_a_limit = case.meta and case.meta.generation.mode.is_positive and case.meta.phase.name != "fuzzing"
    if is_at_a_limit and response.status_code in (400, 422):
        detail = response.json()["detail"]
        assert any(words in detail for words in BEYOND_A_SCHEMA), f"The document allows what is refused: {detail}"
