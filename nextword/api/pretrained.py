"""The pretrained model, for a server that holds it for all its processes."""

from nextword.models.transformer import finding, source
from nextword.models.transformer.contract import away
from nextword.models.transformer.remote import SOCKET, on_waiting
from nextword.models.transformer.serving import Service

__all__ = ["SOCKET", "Service", "away", "finding", "on_waiting", "source"]
