import pytest

from knockon.errors import InputError
from knockon.runtime.files import decoded, read_text

WESTERN = ["Café", "€", "½ ¼ °C", "naïve “q”", "ÀÉÎÕÜ ñ", "charset=koi8-r é", "a,b\n" * 3000 + "£"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_windows_1252(encoding):
    texts = [*WESTERN, "a → b", "優先度", "a\u200bb", "😀", ""]
    assert [decoded(text.encode(encoding)) for text in texts] == texts


def test_windows_1252():
    assert [decoded(text.encode("cp1252")) for text in WESTERN] == WESTERN


@pytest.mark.parametrize("data", [b"\x81\x8d", "no mark".encode("utf-16-le")])
def test_other_bytes_are_refused(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(tmp_path / "a")
