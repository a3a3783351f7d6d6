"""A training run that one torch begins and another resumes: exchange.py begin|resume FILE

pytorch_run.pt is what `begin` wrote on PyTorch 2.10.
"""

import copy
import sys

import torch
from torch import nn


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv1d(2, 2, 3, padding=1), nn.BatchNorm1d(2), nn.GELU())
        self.memory = nn.LSTM(2, 2, batch_first=True)
        self.mixer = nn.TransformerEncoderLayer(2, 1, 2, 0.0, batch_first=True)
        self.loss = nn.CrossEntropyLoss(torch.tensor([1.0, 2.0]))

    def forward(self, x):
        scores = self.mixer(self.memory(self.stem(x).mT)[0])
        return self.loss(scores.mT, (x[:, 0] > 0).long())


def prepared(model):
    optimizer = torch.optim.AdamW(model.parameters(), eps=1e-3)
    return model, optimizer, torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, 10)


def train(model, optimizer, scheduler):
    losses = []
    for _ in range(3):
        optimizer.zero_grad()
        losses.append(model(torch.arange(30.0).sin().view(3, 2, 5)))
        losses[-1].backward()
        optimizer.step()
        scheduler.step()
    return torch.stack(losses).detach()


def begin(path):
    torch.manual_seed(0)
    run = prepared(Tagger())
    train(*run)
    states = copy.deepcopy([part.state_dict() for part in run])
    whole = copy.deepcopy(run[:2])
    torch.save({"states": states, "whole": whole, "losses": train(*run)}, path)


def resume(path):
    saved = torch.load(path, weights_only=False)
    run = prepared(Tagger())
    for part, state in zip(run, saved["states"], strict=True):
        part.load_state_dict(state)
    torch.testing.assert_close(train(*run), saved["losses"])

    model, optimizer = saved["whole"]
    assert repr(model) == repr(Tagger())
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, 10, last_epoch=2)
    torch.testing.assert_close(train(model, optimizer, scheduler), saved["losses"])


if __name__ == "__main__":
    {"begin": begin, "resume": resume}[sys.argv[1]](sys.argv[2])
