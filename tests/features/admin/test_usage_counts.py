"""What `usage` counts."""


def test_usage_counts_tokens_and_objectives(memory):
    memory.remember("The shop opens at nine.")
    reply = memory.recall("shop", format="text")
    usage = memory.usage()
    assert usage["served"] == [{"verb": "recall", "calls": 1, "tokens": len(reply) // 4}]
    assert {each["name"]: each["calls"] for each in usage["objectives"]}["context"] == 1
