import pytest
from hypothesis import given
from hypothesis import strategies as st

from pith.engine.text.markup import readable
from pith.engine.text.preprocessing import Preprocessing

LATE = "The van was late"


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<p>The van was late</p>", LATE),
        ("<P>The van\r\nwas <B>la</B>te<o:p></o:p></P><p>&nbsp;</p>", LATE),
        ("<html><head><title>Mail</title><style>p {a:b}</style><body>The van was late", LATE),
        ('<div style="font-family: Arial">The van was late', LATE),
        ("<!--[if mso]><xml>9</xml><![endif]--><span>The van was late</span>", LATE),
        ("&lt;p&gt;The van was late&lt;/p&gt;", LATE),
        ("Late.<br /><br />Rude.<BR>Dear", "Late.\n\nRude.\nDear"),
        ("<ul><li>Late</li><li>Rude</li></ul>", "Late\nRude"),
        ("<table><tr><td>Late</td><td>van</td></tr></table>", "Late van"),
        ("<p>Ask <ann@example.com> if 1 < 2 &lt;b&gt;</p>", "Ask <ann@example.com> if 1 < 2 <b>"),
        ("<p>&nbsp;</p>", ""),
        (
            "<p>The <script> tag <b>breaks</b> it <!-- really</p>",
            "The <script> tag breaks it <!-- really</p>",
        ),
        ("Fish &amp; chips aren&amp;#39;t hot", "Fish & chips aren't hot"),
        ("Late_x000D_\nRude_x000d__x000A_Dear", "Late\nRude\nDear"),
        ("Late.\\r\\nRude.\\nDear", "Late.\nRude.\nDear"),
        ("### Problem\n\nThe **van** was [late](https://a.example/b)", f"Problem\n{LATE}"),
        ("- [x] The van was late ![photo](https://a.example/b.png)", LATE),
        ("<!-- Say what is wrong -->\n**The van** was late", LATE),
        ("```js\nif (a < b) <div>\n```", "if (a < b) <div>"),
        ("| Late | van |\n|---|---|\n| yes | no |", "Late van\nyes no"),
        ("h2. The *van* was {color:#ff0000}late{color} !shot.png|thumbnail!", LATE),
        ("{panel:title=Hi}[~ann] The {{van}} was [late|https://a.example]{panel}", LATE),
        ("{code:java}a.b(){code}\n# _The van_ was late", f"a.b()\n\n{LATE}"),
        ("[b]The van[/b] was [url=https://a.example]late[/url]", LATE),
        ("== Van ==\n'''The van''' was [[Delay|late]]", f"Van\n{LATE}"),
    ],
)
def test_markup_is_no_text(cell, text):
    assert readable(cell) == text


@pytest.mark.parametrize(
    "cell",
    [
        "a < b and c > d",
        "How do I centre a <div> inside a <td>?",
        "The <script> tag breaks my page after </div> and I lose my work",
        "Replace <br> with a newline",
        'Style for <div class="a"> and its children',
        "The plugin ignores the <!--more--> tag",
        "List<String> to Map<K, V>",
        "I <3 it, R&D too &copy=1",
        "__init__ with *args, **kwargs and 2 * 3 * 4",
        "Saved to C:\\new\\notes, split at \\n",
        "#1 problem: price | service [mostly]",
        "5* service,  really\n\n\n- late\n- rude",
    ],
)
def test_what_only_looks_like_it_stays(cell):
    assert readable(cell) == cell


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('<p>Late <a href="x>van</a> again</p>', 'Late <a href="x>van again'),
        ('<p title="1 > 2">Late</p><p a=b/>van', "Late\nvan"),
        ("<p>Late</ p>van</p x>again</>", "Late\nvan\nagain"),
        ("<p>A <textarea> is <b>small</b></p>", "A <textarea> is small"),
        ("<p>An <iframe> or <plaintext> <b>fails</b></p>", "An <iframe> or <plaintext> fails"),
        ("<p>Late</p><script>a<b></script x>c</ script >van", "Late\nvan"),
        ("<p>Late<script/>van</script></p>", "Latevan"),
        ("<?xml a?><p>Late<![CDATA[x]]> van<!a></p>", "Late van"),
    ],
)
def test_faulty_html_is_read_as_stored_runs_have_read_it_under_any_python(cell, text):
    assert readable(cell) == text


@given(st.lists(st.sampled_from([*"<>&;!-[]{}()*|\\\n#`_ a", "<p>", "</p>", "<![", "&#", "**a**"])))
def test_any_jumble_of_signs_can_be_read(pieces):
    assert len(readable(cell := "".join(pieces))) <= 2 * len(cell)


def test_a_run_of_the_first_edition_keeps_its_cleaning():
    cell = "<p>N/A</p>"
    assert Preprocessing().clean(cell) == cell
    now = Preprocessing.detect([cell], "en")
    assert now.is_non_answer(now.clean(cell))
