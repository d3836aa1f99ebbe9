from types import SimpleNamespace

import pytest

from cubelearn.tables.files import Request, chunks, open_table


@pytest.fixture
def read(tmp_path):
    """Write texts or bytes to files, and read them as one table."""

    def read(*contents, **request):
        paths = [tmp_path / f"{letter}.csv" for letter, _ in zip("abcdef", contents, strict=False)]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        if "target_index" not in request:
            request.setdefault("target", "y")
        with open_table(paths, Request(**request), n_jobs=2) as table:
            values = table.to_arrow()
            assert values.num_rows == table.rows
            return SimpleNamespace(
                columns=values.to_pydict(), notes="\n".join(table.notes), reading=table.reading, target=table.target
            )

    return read


@pytest.fixture
def column(read):
    """Read a column of cells, as they would stand in a spreadsheet, beside a target."""

    def column(cells, delimiter=",", **request):
        return read(f"x{delimiter}y\n" + "".join(f'"{cell}"{delimiter}1\n' for cell in cells), **request).columns["x"]

    return column


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 300)
    monkeypatch.setattr(chunks, "_TAIL_BYTES", 100)
