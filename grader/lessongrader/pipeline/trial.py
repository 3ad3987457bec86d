"""Shows that a forked, confined child can train on a GPU, before a class depends on it."""

from lessongrader.evidence.records import Raised
from lessongrader.pipeline.messages import Failed
from lessongrader.pipeline.pool import Pool
from lessongrader.pipeline.remote_run import RunOrder, RunOutcome
from lessongrader.run.protocol import GpuShare, RunOptions
from lessongrader.run.runner import Work

# It needs cuDNN, cuBLAS and the compiler, which are loaded only after the confinement is complete.
_KERAS = """
import keras, numpy
from keras.layers import Conv2D, Dense, Dropout, Flatten
model = keras.Sequential([Conv2D(2, 3), Dropout(0.1), Flatten(), Dense(2, "softmax")])
model.compile("adam", "sparse_categorical_crossentropy")
model.fit(numpy.ones((4, 5, 5, 1)), numpy.zeros(4), verbose=0)
"""
_PYTORCH = """
import torch
from torch.nn import Conv2d, Dropout, Flatten, Linear
device = "cuda" if torch.cuda.is_initialized() else "cpu"
model = torch.nn.Sequential(Conv2d(1, 2, 3), Dropout(0.1), Flatten(), Linear(18, 2)).to(device)
adam = torch.optim.Adam(model.parameters())
model(torch.ones(4, 1, 5, 5, device=device)).log_softmax(1).sum().backward()
adam.step()
"""


def trial(pool: Pool, share: GpuShare, confine: bool, is_pytorch: bool = False) -> str:
    """What went wrong. Empty if nothing did."""
    work = Work(steps=[_PYTORCH if is_pytorch else _KERAS])
    order = RunOrder(work=work, options=RunOptions(confine=confine, device="gpu"))
    outcome = pool.execute(order.model_dump_json().encode(), share)
    if isinstance(outcome, Failed):
        return outcome.cause
    evidence = RunOutcome.model_validate_json(outcome).evidence
    troubles = [f"{each.error}: {each.message[-200:]}" for each in evidence.of(Raised)]
    troubles += [f"it ended with {each.cause} {each.detail}" for each in evidence.incidents]
    return "".join(f"{trouble.strip()}." for trouble in troubles[:1])
