"""Why the miner joins two messages, or keeps them apart."""

from logsim.kernel.mining import Shape, differences, hamming
from logsim.mining.evidence import NEVER
from logsim.mining.folding.families import KEY_SETS_NEEDED, fold
from logsim.mining.learner import RADIUS
from logsim.mining.miner import MessageMiner
from logsim.mining.widening import proposals
from logsim.rules import words


def tokens_of(shape: Shape) -> list[str]:
    """With the characters of each Chinese word together."""
    tokens: list[str] = []
    for text, traits in zip(shape.texts(), shape.traits(), strict=True):
        tokens.append(tokens.pop() + text if traits & words.CONTINUES else text)
    return tokens


def _outcomes(shape: Shape) -> set[str]:
    traits = [traits for traits in shape.traits() if not traits & words.CONTINUES]
    return {token for token, its in zip(tokens_of(shape), traits, strict=True) if its & words.OUTCOME}


def explain(miner: MessageMiner, first: str, second: str) -> tuple[bool, str]:
    """Lets `miner` learn both. Returns whether they end in one template, and why."""
    one, other = miner.learn_message(first, 0), miner.learn_message(second, 0)
    if one.current is other.current:
        how = "are the same once masked" if one is other else "differ only where a value belongs"
        return (
            True,
            f"both match the pinned template {one.name}" if one.name else f"they {how}, and share {one.current.text}",
        )
    if name := one.name or other.name:
        return False, f"only one of them matches the pinned template {name}"
    if outcomes := _outcomes(one.shape) ^ _outcomes(other.shape):
        return False, f"they differ in words of outcome, which no slot takes: {', '.join(sorted(outcomes))}"
    if (
        (folded := fold(one.text))
        and (theirs := fold(other.text))
        and folded.text == theirs.text
        and set(folded.keys) != set(theirs.keys)
    ):
        return False, f"not yet; {folded.text} needs {KEY_SETS_NEEDED} overlapping sets of keys, and these are 2"
    if hamming(one.shape.fingerprint, other.shape.fingerprint) > RADIUS:
        return False, f"their fingerprints are more than {RADIUS} bits apart, so they are not candidates"
    for proposal in proposals(other.shape, [one.shape]):
        if (needed := max(needed for _, needed in proposal.evidence)) < NEVER:
            return False, f"not yet; {proposal.pattern.text} needs {needed} distinct values, and these are 2"
    if not differences(other.shape, one.shape):
        return False, "fewer of their words are the same than differ"
    return False, "what differs is not a value that a slot could take"
