import random

import pytest
from click.testing import CliRunner
from xxhash import xxh3_64_intdigest

from logsim import FingerprintIndex, hamming, simhash
from logsim.cli.main import main
from logsim.kernel.mining import Shape


def plain_simhash(weights):
    hashes = {word: xxh3_64_intdigest(word.encode()) for word in weights}
    totals = [
        sum(weight if hashes[word] >> bit & 1 else -weight for word, weight in weights.items()) for bit in range(64)
    ]
    return sum(1 << bit for bit, total in enumerate(totals) if total > 0)


def test_fingerprints_agree_with_a_plain_reference():
    draw = random.Random(1)
    for _ in range(200):
        words = ["".join(draw.choices("abcé", k=draw.randint(1, 3))) for _ in range(draw.randint(0, 30))]
        counts = {word: words.count(word) for word in words}
        idf = {word: draw.randint(1, 9) for word in counts}
        assert simhash(", ".join(words).upper()) == plain_simhash(counts)
        assert simhash(" ".join(words), idf=idf) == plain_simhash({word: counts[word] * idf[word] for word in counts})
        assert Shape(" <NUM>: ".join(words)).fingerprint == plain_simhash(counts)


@pytest.mark.parametrize("weights", ["tf", "tfidf"])
def test_a_chinese_sentence_is_much_nearer_to_its_variant_than_to_another(weights):
    texts = ("人工智能正在改变教育方式", "人工智能正在改变教育模式", "今天天气很好，适合出去散步")
    sentence, variant, other = (simhash(text, weights) for text in texts)
    assert hamming(sentence, variant) + 10 < hamming(sentence, other)


def test_unknown_weights_are_refused():
    with pytest.raises(ValueError, match="tfidf"):
        simhash("text", "bm25")


def test_the_index_agrees_with_brute_force():
    draw, index, plain = random.Random(2), FingerprintIndex(), {}
    for _ in range(3000):
        key = draw.randrange(300)
        if key in plain and draw.random() < 0.5:
            index.remove(key)
            del plain[key]
        else:
            plain[key] = draw.getrandbits(64) & draw.getrandbits(64)
            index.add(key, plain[key])
        wanted, radius = draw.getrandbits(64) & draw.getrandbits(64), draw.randint(0, 64)
        near = index.near(wanted, radius)
        distances = {key: (fingerprint ^ wanted).bit_count() for key, fingerprint in plain.items()}
        assert dict(near) == {key: distance for key, distance in distances.items() if distance <= radius}
        assert [distance for _, distance in near] == sorted(dict(near).values())
    assert set(index) == set(plain)


def test_the_miners_scan_agrees_with_brute_force():
    draw, index = random.Random(3), FingerprintIndex()
    entries = [
        (draw.getrandbits(64), sum({1 << draw.randrange(16) for _ in range(draw.randrange(12))})) for _ in range(5000)
    ]
    for key, entry in enumerate(entries):
        index.add(key, *entry)
    for fingerprint, features in entries[:40]:

        def is_related(other, its, fingerprint=fingerprint, features=features):
            fewer = min(its.bit_count(), features.bit_count())
            return (other ^ fingerprint).bit_count() <= 28 and 2 * (its & features).bit_count() >= fewer + (fewer > 5)

        related = [(hamming(entry[0], fingerprint), -key) for key, entry in enumerate(entries) if is_related(*entry)]
        nearest_first = [-key for _, key in sorted(related)]
        assert [index.related(fingerprint, 28, features, most) for most in (1, 30, 5000)] == [
            nearest_first[:most] for most in (1, 30, 5000)
        ]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("INFO pump 4 started", "pump 12 started", "yes: they are the same once masked, and share pump <NUM> started"),
        ("sync tenant=acme ran", "sync tenant=globex ran", "yes: they differ only where a value belongs"),
        ("the copy of it succeeded", "the copy of it failed", "no: they differ in words of outcome"),
        ("mailed the invoice to asha", "mailed the invoice to ivo", "no: not yet; mailed the invoice to <*> needs 4"),
        (
            "人工智能正在改变教育方式",
            "今天天气很好，适合出去散步",
            "no: their fingerprints are more than 24 bits apart",
        ),
    ],
)
def test_compare_says_whether_the_miner_would_join_and_why(first, second, verdict):
    assert f"joined    {verdict}" in CliRunner().invoke(main, ["compare", first, second]).output


def test_compare_shows_tokens_fingerprints_and_distance():
    output = CliRunner().invoke(main, ["compare", "订单42已发货", "order 42 shipped"]).output
    first, second = Shape("订单<NUM>已发货").fingerprint, Shape("order <NUM> shipped").fingerprint
    for expected in ("订单 | <NUM> | 已 | 发货", f"{first:016x}", f"distance  {hamming(first, second)} of 64"):
        assert expected in output
