import pytest

from timmy_contrib.llm.reranker import Reranker


@pytest.mark.external
def test_the_real_model_prefers_the_passage_that_answers():
    pytest.importorskip("safetensors")
    passages = ["My horse is Biscuit.", "It rains.", "a\ud800 " * 900] * 4
    scores = Reranker().relevance("What is my horse called?", passages)
    assert scores[0] > 3 and max(scores[1:3]) < -8
    assert scores[9:] == pytest.approx(scores[:3], abs=0.01), "a score depends on its batch"
