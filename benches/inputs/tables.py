"""Makes the tables."""

import subprocess
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from inputs.words import R, cents, stamp, word
from inputs.workshop import MAKERS, Workshop, maker


def table(name: str, value: Callable[[], object] = cents, key: Callable[[], object] = word, keys: int = 500) -> None:
    """id,k,v,tag"""

    def make(out: BinaryIO, shop: Workshop) -> None:
        rows = max(20_000, shop.scaled(400_000))  # With fewer, some key would have only bad rows.
        pool = [key() for _ in range(keys)]
        shop.repeat(
            out,
            "id,k,v,tag",
            (f"{100000 + i},{R.choice(pool)},{value()},{R.choice(['red', 'green', 'blue'])}" for i in range(rows)),
        )

    MAKERS[name] = make


table("plain.csv")
table("integers.csv", lambda: R.randrange(100_000))
table("nanoseconds.csv", lambda: 17 * 10**17 + R.randrange(10**17))
table("floats.csv", lambda: repr(R.gauss(0, 1)))
table("log-normal.csv", lambda: repr(R.lognormvariate(0, 5)))
table("exponents.csv", lambda: f"{R.lognormvariate(0, 3):.6e}")
table("savetxt.csv", lambda: f"{R.gauss(0, 1):.18e}")
table("p-values.csv", lambda: repr(10 ** -R.expovariate(1 / 15)))
table("padded.csv", lambda: f"{R.uniform(-1000, 1000):+9.2f}")
table("money.csv", lambda: f'"${R.uniform(0, 100_000):,.2f}"')
table("bad-rows.csv", lambda: "oops" if R.random() < 0.01 else cents())
table("doubled-quotes.csv", key=lambda: f'"{word()} ""{word()}"""')
table("accents.csv", key=lambda: word(3, 10, "éüñжщы東京大阪한국"))
table("uuids.csv", key=lambda: uuid.UUID(int=R.getrandbits(128)), keys=10_000)
table(
    "urls.csv",
    key=lambda: f"https://shop.example/catalog/department/audio/{word(5, 90)}/index.html?from=newsletter",
    keys=10_000,
)


@maker("times.csv")
def times_csv(out: BinaryIO, shop: Workshop) -> None:
    seconds = (1_700_000_000 + i * 61 + R.randint(0, 60) for i in range(shop.scaled(100_000)))
    shop.repeat(
        out,
        "offset,epoch,dmy,v",
        (
            f"{stamp(t, '%Y-%m-%d %H:%M:%S')}.{R.randrange(10**6):06}+02:00,{t},"
            f"{stamp(t, '%d/%m/%Y %H:%M:%S')},{cents()}"
            for t in seconds
        ),
    )


def labels(pattern: str, numbers: ArrayLike) -> pl.Series:
    distinct, index = np.unique(numbers, return_inverse=True)
    return pl.Series([pattern % n for n in distinct.tolist()]).gather(index)


def many_keys(name: str, keys: int) -> None:
    def make(out: BinaryIO, shop: Workshop) -> None:
        rng, rows = np.random.default_rng(1), shop.scaled(20_000_000)
        scrambled = (rng.permutation(rows) % shop.scaled(keys)) * 2654435761 % 2**32
        pl.DataFrame(
            {
                "k": labels("u%08x", scrambled),
                "v": rng.integers(0, 1000, rows),
                "site": labels("site%02d", rng.integers(0, 20, rows)),
            }
        ).write_csv(out)

    MAKERS[name] = make


many_keys("keys-100k.csv", 100_000)
many_keys("keys-1m.csv", 1_000_000)
many_keys("keys-10m.csv", 10_000_000)


@maker("distinct-values.csv")
def distinct_values_csv(out: BinaryIO, shop: Workshop) -> None:
    rng, rows = np.random.default_rng(1), shop.scaled(15_000_000)
    pl.DataFrame(
        {"k": labels("route%03d", rng.integers(0, 500, rows)), "v": rng.uniform(0, 1000, rows).round(6)}
    ).write_csv(out)


@maker("h2o.csv")
def h2o_csv(out: BinaryIO, shop: Workshop) -> None:
    """The distribution of db-benchmark's G1_1e7_1e2_0_0."""
    rng, rows = np.random.default_rng(108), shop.scaled(10_000_000)

    def draw(top: int) -> ArrayLike:
        return rng.integers(1, top + 1, rows)

    pl.DataFrame(
        {
            "id1": labels("id%03d", draw(100)),
            "id2": labels("id%03d", draw(100)),
            "id3": labels("id%010d", draw(shop.scaled(100_000))),
            "id4": draw(100),
            "id5": draw(100),
            "id6": draw(shop.scaled(100_000)),
            "v1": draw(5),
            "v2": draw(15),
            "v3": rng.uniform(0, 100, rows).round(6),
        }
    ).write_csv(out)


@maker("lineitem.tbl")
def lineitem_tbl(out: BinaryIO, shop: Workshop) -> None:
    subprocess.run(
        [Path(sys.executable).with_name("tpchgen-cli"), "-s", f"{shop.scale:g}", "--tables", "lineitem", "--stdout"],
        stdout=out,
        check=True,
    )


@maker("orders.csv")
def orders_csv(out: BinaryIO, shop: Workshop) -> None:
    """Narrow, and no row comes again."""
    rng, rows = np.random.default_rng(2), shop.scaled(8_000_000)
    seconds = 1_767_225_600 + np.sort(rng.integers(0, 90 * 86400, rows))
    pl.DataFrame(
        {
            "id": np.arange(rows),
            "at": pl.from_epoch(pl.Series(seconds)),
            "buyer": (200_000 * rng.random(rows) ** 2).astype(int),
            "item": rng.integers(0, 50_000, rows),
            "qty": rng.integers(1, 20, rows),
            "total": rng.integers(1, 10**6, rows) / 100,
        }
    ).write_csv(out, datetime_format="%Y-%m-%d %H:%M:%S", float_precision=2)


@maker("items.csv")
def items_csv(out: BinaryIO, shop: Workshop) -> None:
    out.write(
        ("item,shelf,cost\n" + "".join(f"{i},shelf{R.randrange(40)},{cents()}\n" for i in range(50_000))).encode()
    )
