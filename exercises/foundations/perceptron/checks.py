"""The perceptron: a weighted sum, a threshold and three gates."""

from lessongrader.checks import Call, Calls, as_numbers, check, part, remark

CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]
TRUTH = {"and": (0, 0, 0, 1), "or": (0, 1, 1, 1), "nand": (1, 1, 1, 0)}


def weighted_sum(x, w, b):
    return x @ w + b


def perceptron(x, w, b):
    return int(weighted_sum(x, w, b) >= 0)


def on_threshold(call: Call) -> bool:
    return weighted_sum(**call.inputs) == 0


@check(
    points=3,
    why="Every unit of every dense layer starts with this sum.",
    hint="np.dot(x, w) multiplies the two vectors and adds up the products.",
)
def test_weighted_sum(probe_weighted_sum: Calls) -> None:
    """weighted_sum gives the weighted sum plus the bias."""
    typical = {
        "bias-left-out": lambda x, w, b: x @ w,
        "bias-for-each-input": lambda x, w, b: (x * w + b).sum(),
    }
    probe_weighted_sum.match(weighted_sum, typical)


@check(
    points=3,
    why="The threshold turns a sum into a decision.",
    hint="Compare weighted_sum(x, w, b) with 0, and return 1 or 0.",
)
def test_fires(probe_perceptron: Calls) -> None:
    """perceptron gives 1 above the threshold and 0 below it."""
    typical = {
        "bias-left-out": [lambda x, w, b: x @ w >= 0, lambda x, w, b: x @ w > 0],
        "bias-for-each-input": lambda x, w, b: (x * w + b).sum() >= 0,
    }
    probe_perceptron.where(lambda call: not on_threshold(call)).match(perceptron, typical)


@check(
    points=1,
    after=test_fires,
    why="With whole-number weights, as in a gate, the sum often is exactly 0.",
    hint="A sum of 0 gives 1.",
)
def test_threshold(probe_perceptron: Calls) -> None:
    """A sum of exactly 0 gives 1."""
    probe_perceptron.where(on_threshold).match(perceptron, {"strict-threshold": lambda **_: 0})


@check(
    points=3,
    why="The weights say what counts, and the bias how much of it is enough.",
    hint="Write down the four inequalities that w and b must meet, one for each pair of inputs.",
)
def test_gates(probe_gate: Calls) -> None:
    """gate gives weights for AND, OR and NAND."""
    for call in probe_gate:
        with part():
            value = call.returned()
            pair = list(value.values()) if isinstance(value, dict) else value
            w, b = map(as_numbers, pair if isinstance(pair, list) and len(pair) == 2 else ("", ""))
            if w is None or b is None or w.shape != (2,) or b.size != 1:
                call.fail(f"returned {str(value)[:200]}, not two weights and a bias as (w, b)")
            fires = CORNERS @ w + b.item() >= 0
            for x, right, fired in zip(CORNERS, TRUTH[call.inputs["name"]], fires, strict=True):
                if fired != right:
                    call.fail(f"returned {value}, which gives {1 - right} for the inputs {x}")
    remark("All three truth tables hold.")
