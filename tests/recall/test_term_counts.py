import random

from graphlore.recall.term_counts import count_terms


def test_counts_equal_those_of_splitting_each_text():
    chance = random.Random(0)

    def term():  # so few letters that many terms hash alike
        return "".join(chance.choices("abé日", k=chance.randint(1, 6)))

    for _ in range(200):
        texts = [[term() for _ in range(chance.randint(1, 40))] for _ in range(chance.randrange(6))]
        asked = list({term() for _ in range(chance.randrange(30))})
        frequency, length = count_terms([" ".join(text) for text in texts], asked)
        assert frequency.tolist() == [[text.count(each) for each in asked] for text in texts]
        assert length.tolist() == [len(text) for text in texts]


def test_an_empty_text_has_none_of_the_terms():
    assert count_terms(["", "ice ice", ""], ["ice"]).frequency.tolist() == [[0], [2], [0]]
