"""The store: every version of every partition, in a folder or a bucket.

objects/<hash>                                     contents and logs (JSON) and readable copies
partitions/<asset>/<world>/<repeat>/<id>.json      a receipt for each fingerprint that was computed
partitions/<asset>/<world>/<repeat>/current.json   a copy of the receipt in use
marks/<name>                                       by which another machine can tell that it has the same store
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError

from selfsuite_dagster.records.base import Record, digest_bytes
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.storage.files import read_if_there, write_whole
from selfsuite_dagster.storage.receipt import Address, Fingerprint, Log, Receipt

if TYPE_CHECKING:
    from selfsuite_dagster.storage.bucket import Bucket

FORMAT = 1
T = TypeVar("T", bound=Record)


class Store:
    def __init__(self, root: Path, bucket: "Bucket | None" = None) -> None:
        """A bucket takes the place of the folder."""
        self.root, self._bucket = root, bucket
        self._place = bucket.url if bucket else root
        self.catch_up()
        self._written_format = (self._read("FORMAT") or b"").strip()
        if self._written_format.isdigit() and (found := int(self._written_format)) > FORMAT:
            raise BadInput(f"{self._place} has format {found}, from a newer selfsuite. Upgrade to open it")

    def save(
        self, address: Address, fingerprint: Fingerprint, value: Record, log: Log, files: Mapping[str, bytes]
    ) -> Receipt:
        """The receipt is written last, so a kill leaves either a whole partition or none."""
        if self._written_format != b"%d" % FORMAT:
            self._written_format = b"%d" % FORMAT
            self._write("FORMAT", self._written_format)
        receipt = Receipt(
            fingerprint=fingerprint,
            content=self._put(value.model_dump_json().encode()),
            log=self._put(log.model_dump_json().encode()),
            files={path: self._put(data) for path, data in files.items()},
        )
        self._write(_receipt_name(address, fingerprint.id), receipt.model_dump_json().encode())
        return receipt

    def make_current(self, address: Address, receipt: Receipt) -> None:
        self._write(_receipt_name(address, "current"), receipt.model_dump_json().encode())

    def publish(self, receipt: Receipt, folder: Path) -> None:
        """Bring the readable copies in `folder` up to date."""
        for path, content in receipt.files.items():
            if (data := self._get(content)) is not None and read_if_there(folder / path) != data:
                write_whole(folder / path, data)

    def current(self, address: Address) -> Receipt | None:
        return self._receipt(_receipt_name(address, "current"))

    def find(self, address: Address, fingerprint: Fingerprint) -> Receipt | None:
        """The version with this fingerprint, if one is stored and undamaged."""
        for version in ("current", fingerprint.id):
            receipt = self._receipt(_receipt_name(address, version))
            if receipt and receipt.fingerprint == fingerprint and self.is_intact(receipt):
                return receipt
        return None

    def find_anew(self, address: Address, fingerprint: Fingerprint) -> Receipt | None:
        """`find`, even if another process stored that version since `catch_up`."""
        self._fetch([_receipt_name(address, fingerprint.id)])
        return self.find(address, fingerprint)

    def catch_up(self) -> None:
        """See what other processes have written to a bucket. A folder always shows it."""
        if self._bucket:
            self._fetch([name for name in self._bucket.names() if name.endswith("/current.json")])

    def is_intact(self, receipt: Receipt) -> bool:
        return all(self._get(content) is not None for content in _objects(receipt))

    def load(self, content: str, kind: type[T]) -> T:
        if (data := self._get(content)) is None:
            raise BadInput(f"{self._place}/objects/{content} is damaged or missing. `selfsuite run` rebuilds it")
        return kind.model_validate_json(data)

    def mark(self, name: str) -> None:
        self._write(f"marks/{name}", b"")

    def has_mark(self, name: str) -> bool:
        return self._read(f"marks/{name}") is not None

    def _put(self, data: bytes) -> str:
        content = digest_bytes(data)
        if self._get(content) is None:
            self._write(f"objects/{content}", data)
        return content

    def _get(self, content: str) -> bytes | None:
        data = self._read(f"objects/{content}")
        return data if data is not None and digest_bytes(data) == content else None

    def _receipt(self, name: str) -> Receipt | None:
        try:
            return Receipt.model_validate_json(self._read(name) or b"")
        except ValidationError:
            return None

    def _fetch(self, names: Sequence[str]) -> None:
        """Have these receipts of a bucket at hand, with their objects."""
        if self._bucket:
            self._bucket.fetch(names)
            receipts = filter(None, map(self._receipt, names))
            self._bucket.fetch(f"objects/{content}" for receipt in receipts for content in _objects(receipt))

    def _read(self, name: str) -> bytes | None:
        return self._bucket.read(name) if self._bucket else read_if_there(self.root / name)

    def _write(self, name: str, data: bytes) -> None:
        if self._bucket:
            self._bucket.write(name, data)
        else:
            write_whole(self.root / name, data)


def _objects(receipt: Receipt) -> tuple[str, ...]:
    return receipt.content, receipt.log, *receipt.files.values()


def _receipt_name(address: Address, version: str) -> str:
    folders = [address.asset, *(str(part) for part in address.partition if part is not None)]
    return f"partitions/{'/'.join(folders)}/{version}.json"
