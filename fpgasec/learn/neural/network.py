"""The one shape of network that both learners use, and a step of Adam."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from fpgasec.learn.neural.model import Singles

HIDDEN = (128, 64)
TRAINING_COPIES = 4
"""Beside each weight are its gradient and Adam's two averages."""


class Network(nn.Module):
    """A perceptron whose outputs start at zero, so that an untrained learner follows the estimate.

    Weights are drawn from the run's own generator, as torch's is shared by the runs of other threads.
    """

    def __init__(self, inputs: int, outputs: int, random: np.random.Generator) -> None:
        super().__init__()
        shapes = list(itertools.pairwise((inputs, *HIDDEN, outputs)))
        drawn = [random.normal(0, math.sqrt(2 / rows), (rows, columns)) for rows, columns in shapes[:-1]]
        weights = [torch.tensor(each, dtype=torch.float32) for each in (*drawn, np.zeros(shapes[-1]))]
        self.weights = nn.ParameterList(weights)
        self.biases = nn.ParameterList(torch.zeros(columns) for _, columns in shapes)
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, observation: Singles) -> Tensor:
        signal = torch.from_numpy(observation)
        for weight, bias in self._layers[:-1]:
            signal = torch.addmm(bias, signal, weight).relu_()
        weight, bias = self._layers[-1]
        return torch.addmm(bias, signal, weight)


def network_bytes(inputs: int, outputs: int) -> int:
    return 4 * sum((rows + 1) * columns for rows, columns in itertools.pairwise((inputs, *HIDDEN, outputs)))


class Descent:
    def __init__(self, parameters: Iterable[nn.Parameter]) -> None:
        self._adam = torch.optim.Adam(parameters, fused=True)

    def step(self, loss: Tensor, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate
        self._adam.zero_grad()
        torch.autograd.backward(loss)
        self._adam.step()
