import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pith.engine.errors import InputError
from pith.engine.tables import ReadOptions
from pith.engine.tables.read.folder import read_folder
from tests.engine.tables.reading import rows_of


def write(path, columns, names):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns, names), path)


def test_files_come_in_order_and_cells_stay_as_they_were(tmp_path):
    folder = tmp_path / "_in"
    write(folder / "shop=007/part.10.parquet", [["b"], ["03"], ["4"]], list("yxx"))
    write(folder / "shop=007/part.9.parquet", [[1], [2], ["a"]], list("xxy"))
    write(folder / "shop=007/empty.parquet", [pa.array([], pa.string())], ["other"])
    write(folder / "shop=a%20b/part.0.parquet", [[5], [6], ["c"]], list("xxy"))
    write(folder / "_temporary/part.0.parquet", [[0]], ["other"])
    (folder / "latest").symlink_to("shop=007")
    (folder / "README.txt").write_text("Not a part")
    table = read_folder(folder, ReadOptions())
    assert table.names == ["x", "x", "y", "shop"]
    assert rows_of(table) == [
        ["1", "2", "a", "007"],
        ["03", "4", "b", "007"],
        ["5", "6", "c", "a b"],
    ]


def test_what_is_no_table_is_named(tmp_path):
    with pytest.raises(InputError, match=r"holds no \.parquet file"):
        read_folder(tmp_path, ReadOptions())
    write(tmp_path / "0.parquet", [["a"]], ["text"])
    with pytest.raises(InputError, match="is parquet, not csv"):
        read_folder(tmp_path, ReadOptions(format="csv"))
    write(tmp_path / "1.parquet", [["b"], [1]], ["text", "extra"])
    with pytest.raises(InputError, match=r"1\.parquet has other columns than 0\.parquet"):
        read_folder(tmp_path, ReadOptions())
    (tmp_path / "1.parquet").write_text("text\nb\n")
    with pytest.raises(InputError, match=r"1\.parquet is damaged"):
        read_folder(tmp_path, ReadOptions())
