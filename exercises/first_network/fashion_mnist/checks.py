"""Fashion-MNIST: the lesson's whole workflow on a harder data set."""

from lessongrader.checks import Wanted, standard

HIDDEN = (128, 64)
NETWORK = Wanted(
    "network trained on Fashion-MNIST",
    data="fashion-mnist",
    sign=lambda run: run.plotted or run.saved_as(".keras") or run.shows("accuracy"),
)

test_trained = standard.trained(
    NETWORK,
    points=1,
    why="The same workflow on other data shows what depends on the data.",
    hint="Load keras.datasets.fashion_mnist and pass its training images to fit().",
)
test_network = standard.recipe(
    NETWORK,
    *HIDDEN,
    points=1,
    why="With the network unchanged, any drop in accuracy is down to the data.",
)
test_scaled = standard.scaled(NETWORK, points=1)
test_validated = standard.validated(NETWORK, points=1)
test_plotted = standard.plotted(NETWORK, points=1)
test_reported = standard.tested(NETWORK, points=2)
test_accuracy = standard.accuracy(NETWORK, points=2, chart="Which garments are taken for which")
test_saved = standard.saved(NETWORK, points=1)
