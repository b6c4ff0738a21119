"""One SHA-256 over a release's sorted outputs. It uses no library's own hash, so an upgrade cannot change it."""

import hashlib
import json

import polars as pl

_BATCH = 1_000_000
_MISSING = -(2**31)


def digest(outputs: pl.DataFrame, history_texts: pl.DataFrame) -> str:
    """Hash each output's ID, standing reviews, first day, month and cluster.

    `history_texts` spells out each history's standing reviews. An unreviewed output has none.
    """
    texts, histories = history_texts["reviews"], outputs.select(pl.max("history_key") + 1).item()
    codes = pl.repeat(None, histories, dtype=pl.UInt32, eager=True)
    codes.scatter(history_texts["history_key"], texts.rank("dense"))
    numbers = outputs.select(
        length=pl.col("output_id").str.len_bytes(),
        reviews=pl.lit(codes).gather("history_key"),
        first_day=pl.col("first_day").to_physical(),
        month=pl.col("month").to_physical(),
        cluster=pl.col("cluster_key") - pl.col("output_key").first(),
    )
    sha256 = hashlib.sha256(json.dumps([outputs.height, texts.unique().sort().to_list()]).encode())
    for column in numbers.select(pl.all().cast(pl.Int32).fill_null(_MISSING)):
        sha256.update(column.to_numpy().astype("<i4").data)
    for batch in outputs.select("output_id").iter_slices(_BATCH):
        sha256.update(batch["output_id"].str.join().item().encode())
    return sha256.hexdigest()
