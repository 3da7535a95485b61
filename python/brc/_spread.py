"""Runs a question on an executor: shards of the input, then parts of the groups, and then one small merge.

Each task is a command that replaces its file whole, so it may be retried or run twice.
"""

import concurrent.futures
import contextlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping

import pyarrow
import pyarrow.fs

from brc import _flags
from brc._command import INTERRUPTED, Ending, Error, Path, Paths, conclude, execute, words_of
from brc._executors import Cluster, cluster_of

# Each is about one run on one host.
_UNSUITED = ("state", "shard", "workers", "each_host", "rejects", "stats_json", "allow_growth")
_ATTEMPTS = 3
_WORKERS_FAILED = 4
_MOST_MEMORY = 2 << 30


def spread(
    command: str,
    arguments: Iterable[Paths],
    flags: Mapping[str, object],
    executor: object,
    scratch: Path | None,
    tasks: int | None,
) -> pyarrow.Table:
    for keyword in _UNSUITED:
        if flags.get(keyword):
            raise TypeError(f"{keyword} cannot be given with an executor")
    cluster, told = cluster_of(executor), set[str]()
    count = max(tasks or cluster.size, 1)
    # An executor has a task on each CPU already.
    flags = {**flags, "threads": flags.get("threads") or 1, "local": flags.get("local") or 1}
    of_merge = {keyword: flags[keyword] for keyword in flags.keys() & _flags.MergeFlags.__optional_keys__}
    scan = words_of(command, arguments, {**flags, "save": None})
    with _folder_in(scratch) as folder:
        states, parts = ([f"{folder}/{index}.{kind}" for index in range(count)] for kind in ("state", "part"))
        # The last merge tells of all rows that were skipped, but only a shard knows what they were.
        _run_all(cluster, _each_of(scan, "--shard", states), told)
        if not flags.get("save"):
            _run_all(cluster, _each_of(words_of("merge", states, of_merge), "--part", parts), told)
        return _run_all(cluster, [words_of("merge", states if flags.get("save") else parts, of_merge)], told)


def _each_of(words: list[str], flag: str, files: list[str]) -> list[list[str]]:
    return [[words[0], f"{flag}={index}/{len(files)}", f"--save={own}", *words[1:]] for index, own in enumerate(files)]


def _run_all(cluster: Cluster, commands: list[list[str]], told: set[str]) -> pyarrow.Table:
    """The table of the last. Of several errors the first is raised, which for shards is the earliest bad row."""
    pending = [cluster.submit(_task, words, os.getcwd()) for words in commands]
    try:
        tables = [conclude(own.result(), told) for own in pending]
    except BaseException as error:
        for own in pending:
            own.cancel()
        # One that is running cannot be cancelled, and would write to the scratch folder after that is cleaned.
        for own in pending if isinstance(error, Error) else []:
            with contextlib.suppress(Exception, concurrent.futures.CancelledError):
                own.result()
        raise
    return tables[-1]


def _task(words: list[str], folder: str) -> Ending:
    """Runs on the executor. Relative paths start in the caller's folder, if this host has it."""
    flags = words[: words.index("--")]
    if "BRC_MEMORY_LIMIT" not in os.environ and not any(word.startswith("--memory-limit=") for word in flags):
        share = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2 // (os.cpu_count() or 1)
        words = [words[0], f"--memory-limit={min(share, _MOST_MEMORY)}", *words[1:]]
    for _ in range(_ATTEMPTS):
        ending = execute(words, folder if os.path.isdir(folder) else None)
        if ending.code >= 0 and ending.code not in (_WORKERS_FAILED, INTERRUPTED):
            return ending
    raise Error(f"a task was killed, or lost its workers, {_ATTEMPTS} times: {ending.messages!r}", _WORKERS_FAILED)


@contextlib.contextmanager
def _folder_in(scratch: Path | None) -> Iterator[str]:
    """A new folder or prefix, which is removed with all that it has."""
    parent, name = os.fspath(scratch or tempfile.gettempdir()), f"brc-{uuid.uuid4().hex}"
    is_in_s3 = parent.startswith("s3://")
    folder = f"{parent.rstrip('/')}/{name}" if is_in_s3 else os.path.abspath(os.path.join(parent, name))
    if not is_in_s3:
        os.makedirs(folder)
    try:
        yield folder
    finally:
        if is_in_s3:
            files, path = pyarrow.fs.FileSystem.from_uri(folder)
            for own in files.get_file_info(pyarrow.fs.FileSelector(path, allow_not_found=True)):
                files.delete_file(own.path)
        else:
            # Under another name first, so that a task which is still running cannot add to it.
            os.rename(folder, f"{folder}.ended")
            shutil.rmtree(f"{folder}.ended", ignore_errors=True)
