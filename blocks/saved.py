"""Which blocks the Prefect server has."""

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import BlockDocument


def saved_blocks(client: SyncPrefectClient, **filters: object) -> list[BlockDocument]:
    """Without their secrets. Prefect's own method takes none of the server's filters."""
    asked = filters | {"include_secrets": False}
    answer = client.request("POST", "/block_documents/filter", json=asked)
    return BlockDocument.model_validate_list(answer.json())
