"""The parts of the kind `mix`."""

from nextword.models.cache import Cache
from nextword.models.mixture.model import Member
from nextword.models.neural.memory import Memory
from nextword.models.neural.network import Network
from nextword.models.ngram.model import NgramModel
from nextword.models.ngram.table import Table


def members_of(network: Network, table: Table) -> list[Member]:
    """With the weights that they have before any fitting."""
    vocabulary = network.vocabulary
    counts_unknown = bool(network.shares[vocabulary.unk] == 1 and table.saw_unknown())
    caches = [
        Member(f"cache-{n}", Cache(vocabulary, n, counts_unknown), prior)
        for n, prior in ((1, 0.05), (2, 0.04), (3, 0.03))
    ]
    if network.is_recurrent:
        caches.append(Member("memory", Memory(vocabulary, counts_unknown), 0.08))
    return [Member("nnlm", network, 0.55), Member("ngram", NgramModel(table), 0.33), *caches]
