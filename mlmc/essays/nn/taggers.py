"""A BiLSTM over word vectors, and what each system puts on top of it."""

import torch
from torch import Tensor, nn

from mlmc.essays.config import EssayConfig
from mlmc.essays.inputs import CHARACTERS
from mlmc.essays.labels import Role
from mlmc.nn.lstm import BiLSTM

_CHARACTER_WIDTH = 30  # as in Ma and Hovy's tagger
# Training hides this share of the roles, so that the model also copes with a lone paragraph.
_HIDDEN_ROLES = 0.1
# The name under which checkpoints store the context encoder's weights. It must never change.
_STORED_NAME = "reader"


class CharacterCNN(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(CHARACTERS, _CHARACTER_WIDTH, padding_idx=0)
        self.convolution = nn.Conv1d(_CHARACTER_WIDTH, _CHARACTER_WIDTH, 3, padding=1)

    def forward(self, characters: Tensor) -> Tensor:
        """[B, N, C] to [B, N, width]."""
        features = self.convolution(self.embedding(characters.flatten(0, 1)).transpose(1, 2))
        return features.amax(dim=2).tanh().reshape(*characters.shape[:2], _CHARACTER_WIDTH)


class ContextEncoder(nn.Module):
    """BiLSTMs that give each word a state, which depends on the words around it."""

    mean: Tensor
    spread: Tensor

    def __init__(self, config: EssayConfig, mean: Tensor, spread: Tensor) -> None:
        super().__init__()
        # The vectors are standardised, as a few of a transformer's features are far larger than the
        # rest.
        self.register_buffer("mean", mean)
        self.register_buffer("spread", spread)
        self.projection = nn.Linear(len(mean), config.width)
        self.roles = nn.Embedding(len(Role), config.width, padding_idx=Role.UNKNOWN)
        self.uses_roles = config.paragraph_roles
        self.characters = CharacterCNN() if config.system == "blcc" else None
        first = config.width + (_CHARACTER_WIDTH if self.characters else 0)
        widths = [first] + [config.width] * (config.layers - 1)
        self.lstms = nn.ModuleList(BiLSTM(width, config.width) for width in widths)
        self.embedding_dropout, self.dropout = config.embedding_dropout, config.dropout

    def forward(
        self, vectors: Tensor, lengths: Tensor, roles: Tensor, characters: Tensor | None = None
    ) -> Tensor:
        """[B, N, D] to [B, N, width]."""
        vectors = self._drop((vectors - self.mean) / self.spread, self.embedding_dropout)
        if self.training:
            roles = roles * (torch.rand_like(roles.float()) > _HIDDEN_ROLES)
        states = self.projection(vectors) + self.roles(roles * int(self.uses_roles))[:, None]
        if self.characters:
            states = torch.cat([states, self.characters(characters)], dim=2)
        for depth, lstm in enumerate(self.lstms):
            read = lstm(self._drop(states, self.dropout), lengths)
            states = states + read if depth else read
        return self._drop(states, self.dropout)

    def _drop(self, states: Tensor, share: float) -> Tensor:
        if not self.training:
            return states
        # Several times faster on a CPU than `nn.Dropout`.
        return states * torch.rand_like(states).ge_(share).div_(1 - share)


class _WithContext(nn.Module):
    """A module that starts from the states of a `ContextEncoder`."""

    def __init__(self, context: ContextEncoder) -> None:
        super().__init__()
        self.add_module(_STORED_NAME, context)

    @property
    def context(self) -> ContextEncoder:
        return getattr(self, _STORED_NAME)


class Tagger(_WithContext):
    """The tagger of `blcc`, `mtl` and `joint`. For `joint` it also gives the linker its states."""

    def __init__(self, config: EssayConfig, context: ContextEncoder, label_count: int) -> None:
        super().__init__(context)
        self.gives_states = config.system == "joint"
        self.output = nn.Linear(config.width, label_count)

    def forward(self, **inputs: Tensor) -> tuple[Tensor, ...]:
        states = self.context(**inputs)
        return (self.output(states), states) if self.gives_states else (self.output(states),)


class WordStates(_WithContext):
    """The tagger of `transition`, which leaves all decisions to the stepper."""

    def forward(self, **inputs: Tensor) -> tuple[Tensor]:
        return (self.context(**inputs),)


class Parser(_WithContext):
    """A biaffine score for each arc. An arc's label is scored by its two ends."""

    def __init__(self, config: EssayConfig, context: ContextEncoder, label_count: int) -> None:
        super().__init__(context)
        self.dependent, self.head = (
            nn.Sequential(
                nn.Linear(config.width, config.width),
                nn.ReLU(),
                nn.Linear(config.width, config.table_width),
            )
            for _ in range(2)
        )
        self.preferences = nn.Linear(config.width, 4)
        self.output, self.head_output = (nn.Linear(config.width, label_count) for _ in range(2))

    def forward(self, **inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return arc scores and the label scores of each word as a dependent and as a head.

        The arcs are [B, word, head], and the diagonal scores the link to the root.
        """
        states = self.context(**inputs)
        places = torch.arange(states.shape[1], device=states.device).float()
        offset = places - places[:, None]
        side, distance = offset.sign(), (offset.abs() + 1).log()
        to_root, onward, far, far_onward = self.preferences(states)[..., None].unbind(2)
        arcs = self.dependent(states) @ self.head(states).transpose(1, 2)
        arcs = arcs + side * onward + distance * (far + side * far_onward)
        arcs = torch.where(offset == 0, to_root, arcs)
        return arcs, self.output(states), self.head_output(states)
