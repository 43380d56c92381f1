"""The store: every version of every partition, in a folder or a bucket.

objects/<hash>                                     contents and logs (JSON) and readable copies
partitions/<asset>/<world>/<repeat>/<id>.json      a receipt for each fingerprint that was computed
partitions/<asset>/<world>/<repeat>/current.json   a copy of the receipt in use
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from upath import UPath

from selfsuite_dagster.records.base import Record, digest_bytes
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.storage.files import read_if_there, write_whole
from selfsuite_dagster.storage.receipt import Address, Fingerprint, Log, Receipt

FORMAT = 1
T = TypeVar("T", bound=Record)


class Store:
    def __init__(self, root: Path | UPath) -> None:
        self.root = root
        self._written_format = (read_if_there(root / "FORMAT") or b"").strip()
        if self._written_format.isdigit() and int(self._written_format) > FORMAT:
            raise BadInput(f"{root} has format {int(self._written_format)}, from a newer selfsuite. Upgrade to open it")

    def save(
        self, address: Address, fingerprint: Fingerprint, value: Record, log: Log, files: Mapping[str, bytes]
    ) -> Receipt:
        """The receipt is written last, so a kill leaves either a whole partition or none."""
        if self._written_format != b"%d" % FORMAT:
            self._written_format = b"%d" % FORMAT
            write_whole(self.root / "FORMAT", self._written_format)
        receipt = Receipt(
            fingerprint=fingerprint,
            content=self._put(value.model_dump_json().encode()),
            log=self._put(log.model_dump_json().encode()),
            files={path: self._put(data) for path, data in files.items()},
        )
        write_whole(self._receipt_path(address, fingerprint.id), receipt.model_dump_json().encode())
        return receipt

    def make_current(self, address: Address, receipt: Receipt) -> None:
        write_whole(self._receipt_path(address, "current"), receipt.model_dump_json().encode())

    def publish(self, receipt: Receipt, folder: Path) -> None:
        """Bring the readable copies in `folder` up to date."""
        for path, content in receipt.files.items():
            if (data := self._get(content)) is not None and read_if_there(folder / path) != data:
                write_whole(folder / path, data)

    def current(self, address: Address) -> Receipt | None:
        return self._receipt(address, "current")

    def find(self, address: Address, fingerprint: Fingerprint) -> Receipt | None:
        """The version with this fingerprint, if one is stored and undamaged."""
        for name in ("current", fingerprint.id):
            receipt = self._receipt(address, name)
            if receipt and receipt.fingerprint == fingerprint and self.is_intact(receipt):
                return receipt
        return None

    def is_intact(self, receipt: Receipt) -> bool:
        return all(
            self._get(content) is not None for content in (receipt.content, receipt.log, *receipt.files.values())
        )

    def load(self, content: str, kind: type[T]) -> T:
        if (data := self._get(content)) is None:
            raise BadInput(f"{self._object_path(content)} is damaged or missing. `selfsuite run` rebuilds it")
        return kind.model_validate_json(data)

    def _put(self, data: bytes) -> str:
        content = digest_bytes(data)
        if self._get(content) is None:
            write_whole(self._object_path(content), data)
        return content

    def _get(self, content: str) -> bytes | None:
        data = read_if_there(self._object_path(content))
        return data if data is not None and digest_bytes(data) == content else None

    def _receipt(self, address: Address, name: str) -> Receipt | None:
        try:
            return Receipt.model_validate_json(read_if_there(self._receipt_path(address, name)) or b"")
        except ValidationError:
            return None

    def _object_path(self, content: str) -> Path | UPath:
        return self.root / f"objects/{content}"

    def _receipt_path(self, address: Address, name: str) -> Path | UPath:
        folders = [address.asset, *(str(part) for part in address.partition if part is not None)]
        return self.root / f"partitions/{'/'.join(folders)}/{name}.json"
