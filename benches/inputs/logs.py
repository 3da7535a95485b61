"""Makes the logs, and the table of the same requests."""

import base64
import json
from collections.abc import Iterator
from typing import BinaryIO

from inputs.words import R, skewed, stamp, word
from inputs.workshop import Workshop, maker


def requests(shop: Workshop, count: int = 200_000) -> Iterator[tuple[int, str, str, str, int, int, float, str]]:
    """Time, client, method, path, status, bytes, milliseconds and agent."""
    clients = [f"10.{R.randrange(256)}.{R.randrange(256)}.{R.randrange(256)}" for _ in range(30_000)]
    paths = ["/" + "/".join(word() for _ in range(R.randint(1, 3))) for _ in range(2000)]
    agents = [
        f"Mozilla/5.0 ({word()}; {word()} x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{R.randint(90, 140)}.0"
        for _ in range(60)
    ] + ["curl/8.5.0"]
    for i in range(shop.scaled(count)):
        yield (
            1_772_444_711 + i // 2,
            skewed(clients),
            skewed(["GET", "GET", "POST"]),
            skewed(paths),
            skewed([200, 200, 200, 304, 404, 500]),
            R.randrange(90_000),
            round(R.expovariate(0.01), 2),
            skewed(agents),
        )


@maker("access.log")
def access_log(out: BinaryIO, shop: Workshop) -> None:
    shop.repeat(
        out,
        "",
        (
            f'{client} - - [{stamp(t, "%d/%b/%Y:%H:%M:%S +0000")}] "{method} {target} HTTP/1.1" {status} {size} "-" "{agent}"'
            for t, client, method, target, status, size, _, agent in requests(shop)
        ),
        800_000_000,
    )


@maker("app.logfmt")
def app_logfmt(out: BinaryIO, shop: Workshop) -> None:
    shop.repeat(
        out,
        "",
        (
            f'time={stamp(t)} level=info msg="request {word()} done" method={method} path={target} status={status} '
            f"bytes={size} ms={ms} client={client}"
            for t, client, method, target, status, size, ms, _ in requests(shop)
        ),
    )


@maker("app.jsonl")
def app_jsonl(out: BinaryIO, shop: Workshop) -> None:
    """Flat, with blanks after colons and commas, as Python writes it."""
    shop.repeat(
        out,
        "",
        (
            json.dumps(
                {
                    "time": stamp(t),
                    "level": "info",
                    "msg": f"request {word()} done",
                    "method": method,
                    "path": target,
                    "status": status,
                    "bytes": size,
                    "ms": ms,
                    "client": client,
                    "agent": agent,
                }
            )
            for t, client, method, target, status, size, ms, agent in requests(shop)
        ),
        800_000_000,
    )


@maker("events.jsonl")
def events_jsonl(out: BinaryIO, shop: Workshop) -> None:
    """Nested, of several shapes, with escapes: made up, after the records of JSONBench."""

    def token(length: int) -> str:
        return base64.b32hexencode(R.randbytes(length)).decode().lower()[:length]

    def reference() -> dict[str, str]:
        return {"cid": token(59), "uri": f"at://{skewed(users)}/app.feed.post/{token(13)}"}

    def event(micros: int) -> dict[str, object]:
        head: dict[str, object] = {"did": skewed(users), "time_us": micros}
        if R.random() < 0.005:
            return head | {"kind": "identity", "identity": {"handle": word(), "size": 7}}
        kind = R.choice(["like"] * 45 + ["follow"] * 35 + ["post"] * 10 + ["repost"] * 7 + ["block"] * 3)
        commit: dict[str, object] = {
            "rev": token(13),
            "operation": "delete" if R.random() < 0.04 else "create",
            "collection": kind,
            "rkey": token(13),
        }
        record: dict[str, object] = {"$type": kind, "createdAt": stamp(micros // 10**6)}
        if kind == "post":
            record |= {
                "images": [
                    {"alt": "", "size": R.randrange(10**6), "link": token(59)} for _ in range(R.choice([0, 0, 0, 1, 3]))
                ]
            }
            record |= {"reply": {"parent": reference(), "root": reference()}} if R.random() < 0.45 else {}
            record |= {"text": " ".join(R.choices(words, k=R.randint(2, 40)))}
        else:
            record |= {"subject": reference() if kind in ("like", "repost") else skewed(users)}
        commit |= {"record": record, "cid": token(59)} if commit["operation"] == "create" else {}
        return head | {"kind": "commit", "commit": commit | {"size": R.randint(50, 5000)}}

    users = ["did:plc:" + token(24) for _ in range(100_000)]
    words = [word(2, 9) for _ in range(5000)] + ['"so"', "line\nbreak", "こんにちは", "não", "🙂", "{x}", "a,b:c"] * 40
    shop.repeat(
        out,
        "",
        (
            json.dumps(
                event(1_732_206_349_000_000 + i * 300_000 + R.randrange(300_000)),
                separators=(",", ":"),
                ensure_ascii=False,
            )
            for i in range(shop.scaled(250_000))
        ),
        800_000_000,
    )


@maker("requests.csv")
def requests_csv(out: BinaryIO, shop: Workshop) -> None:
    shop.repeat(
        out,
        "time,client,method,path,status,bytes,ms,agent",
        (
            f'{stamp(t, "%Y-%m-%d %H:%M:%S")},{client},{method},{target},{status},{size},{ms + 0.01:.2f},"{agent}"'
            for t, client, method, target, status, size, ms, agent in requests(shop)
        ),
        600_000_000,
    )


@maker("container.log")
def container_log(out: BinaryIO, shop: Workshop) -> None:
    """JSON behind the prefix of a Kubernetes container's log."""
    shop.repeat(
        out,
        "",
        (
            f"{stamp(t, '%Y-%m-%dT%H:%M:%S')}.{R.randrange(10**9):09}Z stdout F "
            + json.dumps(
                {"level": "info", "path": target, "status": status, "ms": ms, "client": client, "agent": agent}
            )
            for t, client, _, target, status, _, ms, agent in requests(shop)
        ),
        600_000_000,
    )


@maker("syslog.log")
def syslog_log(out: BinaryIO, shop: Workshop) -> None:
    shop.repeat(
        out,
        "",
        (
            f"{stamp(t, '%Y-%m-%dT%H:%M:%S')}.{R.randrange(10**6):06}+00:00 web{size % 30} {skewed(['sshd', 'cron', 'nginx', 'systemd'])}"
            f"[{size}]: {method} {target} from {client} took {ms} ms"
            for t, client, method, target, _, size, ms, _ in requests(shop)
        ),
    )


@maker("trail.json")
def trail_json(out: BinaryIO, shop: Workshop) -> None:
    """One pretty-printed array, as an API's dump has it."""
    records = ",\n".join(
        json.dumps(
            {
                "time": stamp(t),
                "source": client,
                "name": method,
                "request": {"path": target, "bytes": size},
                "tags": R.sample(["eu", "us", "beta", "paid", "bot"], R.randrange(4)),
            },
            indent=2,
        )
        for t, client, method, target, _, size, _, _ in requests(shop, 100_000)
    ).encode()
    out.write(b"[\n" + b",\n".join([records] * 18) + b"\n]\n")
