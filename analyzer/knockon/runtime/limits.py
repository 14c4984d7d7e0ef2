"""Limits on what is read, set well above any real export. Past one, the refusal names it."""

from dataclasses import dataclass

MEBIBYTE = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Limit:
    subject: str
    most: int
    unit: str

    @property
    def refusal(self) -> str:
        return f"{self.subject} is over the limit of {self.most:,} {self.unit}"


FILE_SIZE = Limit("the file's size", 256 * MEBIBYTE, "bytes")
WORKBOOK_SIZE = Limit("the unpacked workbook", 512 * MEBIBYTE, "bytes")
NESTING = Limit("nesting", 200, "levels")
PAYLOAD_NESTING = Limit("the nesting of payloads", 8, "levels")
FLOW_VALUE_SIZE = Limit("a decompressed flow value", 16 * MEBIBYTE, "bytes")
SCRIPT_SIZE = Limit("the script", 2_000_000, "characters")
