import pytest


def test_predictions_are_scored_against_later_feedback(ann, other):
    jobs = ann.remember("Background jobs go through Celery.")["id"]
    port = ann.remember("The API listens on port 8080.")["id"]
    assert ann.knows("How do we deploy Kafka?")["confidence"] == "unlikely"
    chances = [ann.knows(query)["chance"] for query in ("background jobs", "API port")]
    other.feedback(jobs, verdict="wrong")  # not the one who asked
    assert ann.status()["calibration"] is None

    ann.feedback(jobs, verdict="helpful")
    ann.feedback(port, verdict="irrelevant")
    ann.rebuild()
    scored = ann.status()["calibration"]
    assert (scored["scored"], scored["base_rate_brier"]) == (2, 0.25)
    assert scored["brier"] == pytest.approx(((chances[0] - 1) ** 2 + chances[1] ** 2) / 2, abs=1e-3)
    assert "Brier" in ann.status(format="text")
