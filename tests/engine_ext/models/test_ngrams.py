import numpy as np
import pytest

from engine_ext.models.layers.ngrams import NgramHash

# Flash-Next's own constants, and rows 0, 7, 8 and 15 as transformers computes them.
MULTIPLIERS = [23703573157769, 20109073645365, 8052911324071]
SIZES = 20_000_000 + np.array([3, 23, 33, 47, 59, 63, 69, 77, 81, 93, 107, 147, 153, 159, 161, 171])
ROWS = {
    760: [19535898, 159481876, 169296599, 315261947],
    6511: [17430990, 141356716, 166290545, 306842449],
    314: [7226134, 158087381, 179495640, 310036090],
    248044: [15266924, 158391842, 169095999, 301515450],
    369: [9923974, 141597793, 163334520, 315002362],
}


@pytest.mark.parametrize("start", range(5))
def test_the_real_hash_from_any_start(start):
    sizes, offsets = (np.uint64(each).reshape(2, 8) for each in (SIZES, SIZES.cumsum() - SIZES))
    hashes = NgramHash(np.uint64(MULTIPLIERS), sizes, offsets, 248044)
    rows = hashes.row_ids(np.array(list(ROWS)), start).reshape(-1, 16)
    assert rows[:, [0, 7, 8, 15]].tolist() == list(ROWS.values())[start:]


def test_one_token_gets_the_rows_that_it_gets_in_a_run():
    sizes, offsets = (np.uint64(each).reshape(4, 4) for each in (SIZES, SIZES.cumsum() - SIZES))
    hashes = NgramHash(np.uint64([*MULTIPLIERS, 2**63 + 5, 2**61 - 1]), sizes, offsets, 2)
    tokens = np.random.default_rng(0).integers(0, 6, 200)
    alone = [hashes.row_ids(tokens[: end + 1], end) for end in range(len(tokens))]
    np.testing.assert_array_equal(np.concatenate(alone), hashes.row_ids(tokens, 0))
