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
ARCHIVE_SIZE = Limit("the unpacked zip", 1024 * MEBIBYTE, "bytes")
ARCHIVE_FILES = Limit("the zip", 200_000, "files")
ARCHIVE_NESTING = Limit("the nesting of zips", 4, "levels")
NESTING = Limit("nesting", 200, "levels")
# libxml2's own.
XML_NESTING = Limit("nesting", 2048, "levels")
PAYLOAD_NESTING = Limit("the nesting of payloads", 8, "levels")
FLOW_VALUE_SIZE = Limit("a decompressed flow value", 16 * MEBIBYTE, "bytes")
STEP_NESTING = Limit("the nesting of steps", 40, "levels")
SIZE_WITH_SUBFLOWS = Limit("the size with subflows", 500, "steps")
SUBFLOW_DEPTH = Limit("the depth of subflows", 8, "calls")
SCRIPT_SIZE = Limit("the script", 2_000_000, "characters")
