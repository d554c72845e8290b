import numpy as np
import pytest
from support import SHARED, frame, needs_shared

import hf_sentiment
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.text.vectors import read_vectors, train_vectors
from hf_sentiment.text.vocabulary import learn_words, new_tokenizer

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors


@pytest.mark.parametrize("form", [{"binary": True}, {"binary": False}, {"write_header": False}], ids=str)
def test_frozen_vectors_of_a_file_reach_the_saved_model(tiny, tmp_path, form):
    file = KeyedVectors(3)
    file.add_vectors(["Clean", "房間", "CLEAN", "absent"], np.arange(12).reshape(4, 3) / 10)
    file.save_word2vec_format(str(tmp_path / "vectors.bin"), **form)
    options = tiny() | {"vectors": tmp_path / "vectors.bin", "freeze_vectors": True, "epochs": 1}
    classifier = hf_sentiment.train(frame(120), output=tmp_path / "model", **options)
    ids = classifier.tokenizer("clean房间")["input_ids"][:2]
    np.testing.assert_allclose(
        classifier.model.get_input_embeddings().weight.data[ids].cpu(), [[0, 0.1, 0.2], [0.3, 0.4, 0.5]]
    )


@pytest.mark.parametrize(
    ("content", "cause"), [("3 2\na 1 2\n", "Cannot read"), ("", "Cannot read"), ("1 2\nzz 1 2\n", "none of")]
)
def test_a_useless_vector_file_is_refused(tmp_path, content, cause):
    (tmp_path / "vectors").write_text(content)
    with pytest.raises(hf_sentiment.UserError, match=cause):
        read_vectors(tmp_path / "vectors", new_tokenizer(), seed=0)


@needs_shared
@pytest.mark.parametrize(("name", "width"), [("english-10d-binary.bin", 10), ("chinese-100d-text.bin", 100)])
def test_real_vector_files_are_read(name, width):
    vectors, found = read_vectors(
        SHARED / "vectors" / name,
        learn_words(new_tokenizer(), [("▁the▁▁of▁的", 0), ("▁of▁▁the▁的是", 1)], True, 100),
        0,
    )
    assert vectors.shape[1] == width and found > 0


@pytest.mark.parametrize("skip_gram", [True, False])
def test_words_of_one_context_end_up_close(skip_gram):
    random = np.random.default_rng(0)
    tokens = Tokens.from_lists([(random.integers(200, size=12) + 200 * (row % 2)).tolist() for row in range(600)])
    vectors = train_vectors(tokens, vocab_size=400, size=8, skip_gram=skip_gram, seed=0, whiten=True)
    similarity = vectors @ vectors.T
    assert similarity[:200, :200].mean() > 0.02 > -0.02 > similarity[:200, 200:].mean()
