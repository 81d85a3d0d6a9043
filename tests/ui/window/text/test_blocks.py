import random

import pytest

from ui.window.text.blocks import Code, Paragraph, TableBlock, TextSpan, parse


def spans(source):
    return [span for block in parse(source).blocks for span in block.spans]


def maths(source):
    return [span.text for span in spans(source) if "maths" in span.styles]


@pytest.mark.parametrize(
    ("source", "formulas"),
    [
        ("It costs $5 and $10.", []),
        ("From $5-$10.", []),
        ("Some write 3$ and 4$.", []),
        ("`$x$` and \\$y\\$", []),
        ("So $x^2$ and \\(a_1 * b_1 * c\\).", ["x^2", "a_1 * b_1 * c"]),
        ("Thus\n\\[\n a \\\\ b\n\\]\nholds", ["a \\\\ b"]),
        ("Thus $$ x $$ holds", ["x"]),
        ("$$\na\n- b\n$$", ["a\n- b"]),
        ("\\[\na\n=\nb\n\\]", ["a\n=\nb"]),
        ("Thus\n$$\na\n=\nb\n$$\nholds", ["a\n=\nb"]),
        ("Thus $$\na\n$$\nholds", ["a"]),
        ("1. So \\[\n   a\n   - b\n   \\].", ["a\n- b"]),
    ],
)
def test_maths_is_told_from_money(source, formulas):
    assert maths(source) == formulas


@pytest.mark.parametrize(
    ("source", "links"),
    [
        ("[a](https://a.test/x) [b](MAILTO:b@b.test)", ["https://a.test/x", "MAILTO:b@b.test"]),
        (
            "See http://a.test/x_(y), or (https://b.test).",
            ["http://a.test/x_(y)", "https://b.test"],
        ),
        ("[a](file:///a) [b](javascript:b()) [c](c.exe) <smb://d/e> ![f](/f.png)", []),
        ("![a](https://a.test/a.png)", ["https://a.test/a.png"]),
    ],
)
def test_only_web_and_mail_links_are_links(source, links):
    assert [span.link for span in spans(source) if span.link] == links


def test_lists_keep_their_numbers_and_their_code():
    blocks = parse("3. a\n3. b\n   ```sh\n   ls\n   ```\n   - c\n5.").blocks
    assert blocks == [
        Paragraph((TextSpan("a"),), indent=1, marker=3),
        Paragraph((TextSpan("b"),), indent=1, marker=4),
        Code("ls", "sh", indent=1),
        Paragraph((TextSpan("c"),), indent=2, marker="bullet"),
        Paragraph(indent=1, marker=5),
    ]


def test_a_table():
    (table,) = parse("a|b\n-|-:\n**c**|").blocks
    rows = ((TextSpan("a"),), (TextSpan("b"),)), ((TextSpan("c", frozenset({"strong"})),), ())
    assert table == TableBlock(rows, ("", "right"))


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| $|x|$ | next |", ["|x|", "next"]),
        ("|$P(a|b)$|\\(|y|\\)|", ["P(a|b)", "|y|"]),
        ("| $\\|x\\|$ | `a | b` |", ["|x|", "a | b"]),
        ("|$5|$6|", ["$5", "$6"]),
        ("|5$|6$|", ["5$", "6$"]),
        ("|$HOME|$PATH|", ["$HOME", "$PATH"]),
        ("| one<br>two <BR /> three | `<br>` |", ["one\u2028two\u2028three", "<br>"]),
    ],
)
def test_a_cell_keeps_its_formula_whole_and_breaks_its_lines(row, cells):
    for before in ("", "Text\n"):
        table = parse(f"{before}|a|b|\n|-|-|\n{row}").blocks[-1]
        assert ["".join(span.text for span in cell) for cell in table.rows[1]] == cells


@pytest.mark.parametrize(
    ("source", "strong"),
    [
        ("**注意：**正文", ["注意："]),
        ("これは**「重要」**です。**二つ目。**次", ["「重要」", "二つ目。"]),
        ("**스크립트(script)**는", ["스크립트(script)"]),
        ("二 ** 三 ** 四", []),
    ],
)
def test_bold_needs_no_space_in_scripts_that_have_none(source, strong):
    assert [span.text for span in spans(source) if "strong" in span.styles] == strong


def test_a_task_has_a_box_in_place_of_its_bullet():
    blocks = parse("- [ ] a\n- [x] b\n- `[x] ` c\n\n[x] d").blocks
    assert [(x.marker, x.spans[0].text) for x in blocks] == [
        ("to do", "a"),
        ("done", "b"),
        ("bullet", "[x] "),
        (None, "[x] d"),
    ]


@pytest.mark.parametrize(
    "source", ["So\n\\[\na\n=\nb\n- c\n\\]\nend", "So\n$$\na\n=\nb\n- c\n$$\n"]
)
def test_a_formula_on_many_lines_reads_the_same_while_it_streams(source):
    settled, rest = [], ""
    for character in source:
        parsed = parse(rest + character)
        blocks = settled + parsed.blocks
        settled, rest = blocks[: len(settled) + parsed.settled_blocks], parsed.open_source
    assert blocks == parse(source).blocks


def test_all_but_the_last_item_of_a_long_list_settles():
    parsed = parse("- item\n" * 100)
    assert (parsed.settled_blocks, parsed.open_source) == (99, "- item\n")


@pytest.mark.parametrize("part", ["A line\n", "A sentence. ", "word ", "語"])
def test_an_endless_paragraph_settles_in_pieces_and_loses_nothing(part):
    source = "Before.\n\n" + part * 4000
    parsed = parse(source)
    assert len(parsed.open_source) <= 3000
    assert "".join("".join(span.text for span in spans(source)).split()) == "".join(source.split())


def test_a_long_table_settles_in_pieces_that_each_have_the_heading():
    parsed = parse("n|\n-|\n" + "".join(f"{number}|\n" for number in range(100)))
    tables = [[row[0][0].text for row in table.rows] for table in parsed.blocks]
    assert [rows[0] for rows in tables] == ["n"] * 4
    assert [cell for rows in tables for cell in rows[1:]] == [str(n) for n in range(100)]
    assert parsed.open_source.startswith("n|\n-|\n90|")


@pytest.mark.parametrize("opening", ["```\n", "```` c++\n", "~~~py\n"])
def test_the_short_cut_for_open_code_reads_it_as_the_parser_does(opening):
    chance = random.Random(0)
    pieces = ["a", " ", "\t", "\n", "\n", "`", "```", "~~~", "\0", "    "]
    for _ in range(300):
        source = opening + "".join(chance.choices(pieces, k=chance.randrange(8)))
        assert parse(source).blocks == parse("\n" + source).blocks, source


@pytest.mark.parametrize("heading", ["|a|b|\n|-|-:|\n", "|a\n|-\n", "|a|b|\n|-|\n", "|a|\n"])
def test_the_short_cut_for_a_table_reads_it_as_the_parser_does(heading):
    chance = random.Random(0)
    pieces = ["a", " ", "|", "\\|", "\n|", "\n|", "\n", "**", "`", "$", "-|"]
    for _ in range(300):
        rows = "|row\n" * chance.choice([0, 0, 28])
        source = f"{heading}{rows}|" + "".join(chance.choices(pieces, k=chance.randrange(12)))
        assert parse(source).blocks == parse("\n" + source).blocks, source
