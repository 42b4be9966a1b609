"""The offline API against recordings of the real one."""

from benchmarks.accuracy import errors, replay
from lessonlib.offline.api.validation import refusal_behind


def test_every_status_and_cache_pattern_matches(reference_data):
    replayed = [pair for path in (reference_data / "recorded-calls").glob("*.jsonl") for pair in replay(path)]
    assert len(replayed) >= 95
    for real, ours in replayed:
        assert ours["status"] == real["status"], real["request"]
        if "error" in real:
            assert ours["error"] == real["error"]
            assert refusal_behind(real["error"]["message"], real["request"]).explanation
        for field in ("cache_creation_input_tokens", "cache_read_input_tokens"):
            assert bool(ours.get("usage", {}).get(field)) == bool(real.get("usage", {}).get(field))


def test_token_estimates_are_close(reference_data):
    folder = reference_data / "recorded-calls"
    ordinary = sorted(errors(folder / "ordinary_calls.jsonl"))
    assert ordinary[len(ordinary) // 2] <= 0.03 and ordinary[int(0.9 * len(ordinary))] <= 0.12
    assert max(errors(folder / "count_english_chinese.jsonl")) <= 0.15
    assert max(error for path in folder.glob("cache_*.jsonl") for error in errors(path)) <= 0.25
