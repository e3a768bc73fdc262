from pith.engine.text.quoting import quotations

CELLS = [
    "<p>The van was late &amp; the driver, Ann Smith, was <b>ru</b>de about it.</p>",
    "Too dear!",
    "配送が遅いので困りました",
]


def test_an_example_quotes_a_file_by_a_whole_cell_an_excerpt_or_a_run_of_words():
    quoting = {
        CELLS[0],
        "too dear",
        "Smith was rude",
        "Like “the van was late & the driver…” (row 1)",
        "配送が遅い",
    }
    others = {"late", "Ann Smith", "The van was early", "too dear for me", "was rud", "…"}
    assert quotations(quoting | others, CELLS) == quoting
