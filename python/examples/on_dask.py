"""Shares a question out among the workers of a Dask cluster, each of which has brc installed.

python on_dask.py tcp://scheduler:8786 /shared/requests.csv /shared/states
"""

import sys

import pyarrow
from distributed import Client

import brc


def save_shard(path: str, index: int, count: int, states: str) -> str:
    state = f"{states}/{index}.state"
    brc.run(path, group="route", fields="ms", agg=["count", "p99"], shard=f"{index}/{count}", save=state)
    return state


def slowest_routes(client: Client, path: str, states: str, shards: int = 16) -> pyarrow.Table:
    """Every worker must see `path` and the folder `states`. Both may be in S3."""
    # Not pure, or Dask would take an earlier call's states for those of today's file.
    saved = [client.submit(save_shard, path, index, shards, states, pure=False) for index in range(shards)]
    return brc.merge(client.gather(saved), sort="ms_p99", desc=True)


if __name__ == "__main__":
    scheduler, path, states = sys.argv[1:]
    with Client(scheduler) as client:
        print(slowest_routes(client, path, states))
