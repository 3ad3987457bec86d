"""Neurons with few and with many inputs."""

from lessongrader.probes import calls


@calls("neuron")
def probe_neuron(rng):
    for size in (1, 2, 3, 3, 3, 5, 8, 20):
        inputs, weights = rng.uniform(-1.5, 1.5, (2, size)).round(1)
        yield {"inputs": inputs, "weights": weights, "bias": round(rng.uniform(-2, 2), 2)}
