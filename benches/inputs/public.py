"""Repeats two public tables if they are given, and otherwise makes up tables of their shape and size."""

from collections.abc import Iterator
from typing import BinaryIO

from inputs.words import R, skewed, stamp, word
from inputs.workshop import Workshop, maker

CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
FLIGHT_COLUMNS = (
    "year,month,day,dep_time,sched_dep_time,dep_delay,arr_time,sched_arr_time,arr_delay,"
    "carrier,flight,tailnum,origin,dest,air_time,distance,hour,minute,time_hour"
)


def copy_sample(out: BinaryIO, shop: Workshop, name: str, copies: int) -> None:
    header, body = shop.samples[name].read_bytes().split(b"\n", 1)
    out.write(header + b"\n")
    out.writelines(body.rstrip(b"\r\n") + b"\n" for _ in range(shop.scaled(copies)))


def flights(count: int) -> Iterator[str]:
    def clock(minutes: int) -> int:
        return minutes // 60 % 24 * 100 + minutes % 60

    carriers, ports = ([word(size, size, CAPITALS) for _ in range(n)] for size, n in [(2, 16), (3, 100)])
    planes = [f"N{R.randint(100, 999)}{word(2, 2, CAPITALS)}" for _ in range(3000)]
    for row in range(count):
        day, start, air = row * 31 // count, R.randint(300, 1380), R.randint(25, 300)
        end, delay = start + air + 30, round(R.expovariate(1 / 18)) - 10
        late = delay + R.randint(-25, 20)
        flown = R.random() > 0.02
        left, delayed, came, overdue, took = (
            cell if flown else "NA" for cell in (clock(start + delay), delay, clock(end + late), late, air)
        )
        yield (
            f"2013,1,{day + 1},{left},{clock(start)},{delayed},{came},{clock(end)},{overdue},{skewed(carriers)},"
            f"{R.randint(1, 2500)},{R.choice(planes)},{R.choice(ports[:3])},{skewed(ports)},{took},{air * 6},"
            f"{start // 60},{start % 60},{stamp(1_356_998_400 + day * 86400 + start // 60 * 3600)}"
        )


def castles(count: int) -> Iterator[str]:
    for _ in range(count):
        words = [word(1, 8) + "," * (R.random() < 0.06) for _ in range(int(R.expovariate(1 / 47)))]
        for mark, share, most in [("\n", 0.1, 9), ('"so"', 0.06, 2)]:
            if R.random() < share:
                words += [mark] * R.randint(1, most)
        R.shuffle(words)
        text = " ".join(words)
        cell = '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',"\n') else text
        yield ",".join([*(str(skewed(range(26))) for _ in range(10)), cell])


@maker("wide.csv")
def wide(out: BinaryIO, shop: Workshop) -> None:
    """After nycflights13's flights: 19 short columns, some of them with NA."""
    if "wide.csv" in shop.samples:
        copy_sample(out, shop, "wide.csv", 400)
    else:
        shop.repeat(out, FLIGHT_COLUMNS, flights(shop.scaled(30_000)), 1_100_000_000)


@maker("quoted.csv")
def quoted(out: BinaryIO, shop: Workshop) -> None:
    """After FiveThirtyEight's riddler-castles: ten numbers, and prose with commas, quotes and line breaks."""
    if "quoted.csv" in shop.samples:
        copy_sample(out, shop, "quoted.csv", 2500)
    else:
        header = ",".join([*(f"Castle {n}" for n in range(1, 11)), "Why"])
        shop.repeat(out, header, castles(1350), 980_000_000)
