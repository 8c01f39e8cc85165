"""The trainable network of one member of an essay model."""

from collections.abc import Sequence

from torch import Tensor, nn

from mlmc.essays.config import EssayConfig
from mlmc.essays.labels import Label
from mlmc.essays.model import CRF_SYSTEMS, LINKER, STEPPER, TAGGER, Member
from mlmc.essays.nn.crf import LongCRF
from mlmc.essays.nn.linker import Linker
from mlmc.essays.nn.stepper import Stepper
from mlmc.essays.nn.taggers import ContextEncoder, Parser, Tagger, WordStates
from mlmc.nn.predictors import host_transitions


class EssayNetwork(nn.Module):
    def __init__(
        self,
        number: int,
        config: EssayConfig,
        labels: Sequence[Label],
        mean: Tensor,
        spread: Tensor,
    ) -> None:
        """`mean` and `spread` [D] are the mean and standard deviation of the word vectors."""
        super().__init__()
        self.number, self.config, system = number, config, config.system
        context = ContextEncoder(config, mean, spread)
        self.tagger: Parser | Tagger | WordStates = (
            WordStates(context)
            if system == "transition"
            else (Parser if system == "parser" else Tagger)(config, context, len(labels))
        )
        self.stepper = Stepper(config, len(labels)) if system == "transition" else None
        self.crf = LongCRF(len(labels)) if system in CRF_SYSTEMS else None
        self.linker = Linker(config) if system == "joint" else None
        # `mtl` also predicts each label's component part and relation part. These lists map a
        # label's index to the index of each part.
        self.auxiliary_tags = [
            _numbered([getattr(label, part) for label in labels])
            for part in ("component_part", "relation_part")
            if system == "mtl"
        ]
        self.auxiliary = nn.ModuleList(
            nn.Linear(config.width, max(tags) + 1) for tags in self.auxiliary_tags
        )

    @property
    def member(self) -> Member:
        return Member(self.number, self.config, self.crf and host_transitions(self.crf))

    @property
    def graphs(self) -> dict[str, nn.Module]:
        parts = {TAGGER: self.tagger, LINKER: self.linker, STEPPER: self.stepper}
        return {self.member.graph(part): module for part, module in parts.items() if module}


def _numbered(labels: Sequence[Label]) -> list[int]:
    distinct = list(dict.fromkeys(labels))
    return [distinct.index(label) for label in labels]
