"""Files in S3. One listing and a local cache stand in for the thousands of small reads that `status` makes."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError

from selfsuite_dagster.records.errors import BadInput, Stop
from selfsuite_dagster.storage.files import read_if_there, write_whole

DOWNLOADS_AT_ONCE = 32


class Bucket:
    """Shows the files as they were when last listed, fetched or written."""

    def __init__(self, url: str, cache: Path) -> None:
        self.url, self._cache = url, cache
        self._bucket, _, self._prefix = f"{url}/".removeprefix("s3://").partition("/")
        self._tags: dict[str, str] = {}
        """By name. S3's tag of a file is its MD5 as a rule, and the cache is named by MD5."""
        settings = Config(max_pool_connections=DOWNLOADS_AT_ONCE, connect_timeout=10, retries={"mode": "standard"})
        with self._errors():
            self._s3 = boto3.client("s3", config=settings)

    def names(self) -> list[str]:
        with self._errors():
            pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=self._prefix)
            files = [file for page in pages for file in page.get("Contents", ())]
        self._tags = {file["Key"].removeprefix(self._prefix): file["ETag"].strip('"') for file in files}
        return list(self._tags)

    def fetch(self, names: Iterable[str]) -> None:
        """Download, side by side, those that the cache lacks. They may be newer than the listing."""
        lacking = {name for name in names if name not in self._tags or not (self._cache / self._tags[name]).exists()}
        with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as threads:
            list(threads.map(self._download, lacking))

    def read(self, name: str) -> bytes | None:
        if name not in self._tags:
            return None
        data = read_if_there(self._cache / self._tags[name])
        return data if data is not None and _tag(data) == self._tags[name] else self._download(name)

    def write(self, name: str, data: bytes) -> None:
        with self._errors():
            self._s3.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=data)
        self._keep(name, data)

    def _download(self, name: str) -> bytes | None:
        with self._errors():
            try:
                data: bytes = self._s3.get_object(Bucket=self._bucket, Key=self._prefix + name)["Body"].read()
            except self._s3.exceptions.NoSuchKey:
                return None
        self._keep(name, data)
        return data

    def _keep(self, name: str, data: bytes) -> None:
        write_whole(self._cache / (tag := _tag(data)), data)
        self._tags[name] = tag

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """A run without its store would pay for results that it cannot keep, so an outage is a stop."""
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"] if isinstance(error, ClientError) else None
            is_wrong = status in (403, 404) or isinstance(error, NoCredentialsError | ParamValidationError)
            raise (BadInput if is_wrong else Stop)(f"store: {self.url} cannot be used: {error}") from None


def _tag(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()
